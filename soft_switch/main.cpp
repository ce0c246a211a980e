#include <csignal>
#include <cstdio>
#include <string_view>

#include "shared/base/interrupt.h"
#include "shared/dpdk/worker.h"
#include "soft_switch/embedded.h"
#include "soft_switch/standalone.h"

int main(int argc, char** argv) {
  using namespace wiremul;
  if (argc == 3 && argv[1][0] != '-')
    return worker_main(argc, argv, StageKind::soft_switch, run_embedded_switches);
  if (argc != 3 || std::string_view(argv[1]) != "--config") {
    std::fputs("usage: wiremul-switch --config FILE.toml\n", stderr);
    return 2;
  }
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { interrupt_requested = true; });
  std::signal(SIGPIPE, SIG_IGN);
  try {
    run_standalone_switch(argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wiremul-switch: %s\n", error.what());
    return dynamic_cast<const InputError*>(&error) ? 2 : 1;
  }
}
