#pragma once

#include "shared/dpdk/eal.h"
#include "shared/dpdk/run_folder.h"

namespace wiremul {

// DPDK without hugepages, root or devices. A program can make one.
class PrivateEal {
 private:
  std::vector<std::string> arguments() const {
    auto words = private_memory_arguments(run_.name(), 128);
    words.emplace_back("--no-pci");
    return words;
  }

  RunFolder run_;
  Eal eal_{0, arguments()};
};

}  // namespace wiremul
