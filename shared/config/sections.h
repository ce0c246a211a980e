// Readers for the parts of a file, which a standalone soft switch's file shares.
#pragma once

#include <string>
#include <string_view>

#include "shared/config/config.h"
#include "shared/config/table_reader.h"

namespace wiremul {

// Reads and finishes [soft_switch]. Its faulty_port must be one of `cabled_ports`.
SoftSwitchConfig read_soft_switch(TableReader table, const std::vector<CableEnd>& cabled_ports);

// `text`, the value of `key`, as the name of a switch port: in lower case, and safe in a Junos command.
std::string checked_port_name(const TableReader& table, std::string_view key, std::string_view text);

// The [[nic]], [[switch]] and [[cable]] tables of a file.
class CablingReader {
 public:
  explicit CablingReader(TableReader& file);

  // Checks them against each other. Call it after the file's finish().
  void read_into(Config& config);

 private:
  std::vector<TableReader> nics_;
  std::vector<TableReader> switches_;
  std::vector<TableReader> cables_;
};

}  // namespace wiremul
