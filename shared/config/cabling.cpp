#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "shared/base/text.h"
#include "shared/config/sections.h"
#include "shared/config/spelling.h"

namespace wiremul {
namespace {

constexpr size_t kMaxCables = 64;
constexpr size_t kMaxNameLength = 32;
constexpr size_t kMaxHostLength = 255;
constexpr std::array<std::string_view, 3> kSwitchKindWords{"junos", "soft", "unmanaged"};

// These reach Junos commands and ssh's ProxyCommand, where other characters would be syntax.
void check_word(const TableReader& table, std::string_view key, std::string_view text,
                std::string_view punctuation, size_t limit) {
  const auto allowed = [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
           punctuation.find(letter) != std::string_view::npos;
  };
  if (text.empty() || text.size() > limit || text.starts_with('-') ||
      !std::ranges::all_of(ascii_lower_case(std::string(text)), allowed)) {
    table.refuse(key, fmt::format("cannot use \"{}\"; write 1 to {} letters, digits or characters of \"{}\", "
                                  "with no dash first",
                                  text, limit, punctuation));
  }
}

void read_word(TableReader& table, std::string_view key, std::string& value, std::string_view punctuation,
               size_t limit) {
  table.read(key, value);
  if (table.has(key)) check_word(table, key, value, punctuation, limit);
}

// [domain:]bus:device.function, as lspci prints it.
std::string full_pci_address(const TableReader& table, const std::string& text) {
  const std::string full = std::ranges::count(text, ':') == 1 ? "0:" + text : text;
  std::array<uint32_t, 4> fields{};
  const char* next = full.c_str();
  const char* const end = next + full.size();
  constexpr std::array<char, 4> kFollowers{':', ':', '.', '\0'};
  constexpr std::array<uint32_t, 4> kLargest{0xffff'ffff, 0xff, 0x1f, 7};
  for (size_t index = 0; index < fields.size(); ++index) {
    const auto [stop, error] = std::from_chars(next, end, fields[index], 16);
    if (error != std::errc{} || *stop != kFollowers[index] || fields[index] > kLargest[index]) {
      table.refuse("pci", fmt::format("\"{}\" is not a PCI address; write it like 0000:01:00.0", text));
    }
    next = stop + 1;
  }
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", fields[0], fields[1], fields[2], fields[3]);
}

NicConfig read_nic(TableReader& table, bool soft) {
  NicConfig nic;
  read_word(table, "name", nic.name, "_-", kMaxNameLength);
  table.read("pci", nic.pci);
  table.read("port", nic.port, 0, 31);
  table.read("mac", nic.mac);
  table.read("vdev", nic.vdev);
  table.finish();
  table.require("name");
  const int selectors = table.has("pci") + table.has("mac") + table.has("vdev");
  if (soft && selectors != 0) {
    table.refuse("name", fmt::format("{} is cabled to a soft switch; remove its pci, mac or vdev", nic.name));
  }
  if (!soft && selectors != 1) {
    table.refuse("name", fmt::format("{} needs exactly one of pci, mac and vdev", nic.name));
  }
  if (nic.port && nic.pci.empty()) table.refuse("port", "counts the ports at a PCI address; use it with pci");
  if (!nic.pci.empty()) nic.pci = full_pci_address(table, nic.pci);
  return nic;
}

bool same_host_port(const NicConfig& one, const NicConfig& other) {
  const auto vdev_name = [](const NicConfig& nic) { return nic.vdev.substr(0, nic.vdev.find(',')); };
  if (one.mac) return one.mac == other.mac;
  if (!one.vdev.empty()) return vdev_name(one) == vdev_name(other);
  return !one.pci.empty() && one.pci == other.pci && (!one.port || !other.port || one.port == other.port);
}

SwitchEntry read_switch(TableReader& table) {
  SwitchEntry entry;
  read_word(table, "name", entry.name, "_-", kMaxNameLength);
  table.read("kind", entry.kind, kSwitchKindWords);
  read_word(table, "host", entry.host, "._-:%", kMaxHostLength);
  table.read("port", entry.port, 1, 65535);
  read_word(table, "user", entry.user, "._-@", kMaxHostLength);
  table.read("identity_file", entry.identity_file);
  table.read("password_file", entry.password_file);
  table.read("known_hosts", entry.known_hosts);
  table.finish();
  table.require("name");
  if (entry.kind == SwitchKind::junos) {
    table.require("host");
    if (std::ranges::count(entry.host, ':') == 1) table.refuse("host", "has a port in it; use the key port");
    return entry;
  }
  for (const char* key : {"host", "port", "user", "identity_file", "password_file", "known_hosts"}) {
    if (table.has(key)) table.refuse(key, "is only for a switch of kind \"junos\"; remove it");
  }
  return entry;
}

std::vector<std::string> device_names(const Config& config) {
  std::vector<std::string> names;
  names.reserve(config.nics.size() + config.switches.size());
  for (const NicConfig& nic : config.nics) names.push_back(nic.name);
  for (const SwitchEntry& entry : config.switches) names.push_back(entry.name);
  return names;
}

void check_name_is_new(const TableReader& table, const std::string& name, const Config& config) {
  if (std::ranges::count(device_names(config), name) != 0) {
    table.refuse("name", fmt::format("{} is taken; give each nic and switch its own name", name));
  }
}

bool is_cabled(const CableEnd& end, const Config& config) {
  return std::ranges::any_of(config.cables,
                             [&](const Cable& cable) { return cable.from == end || cable.to == end; });
}

CableEnd read_cable_end(const TableReader& table, std::string_view key, const std::string& text,
                        const Config& config) {
  table.require(key);
  const size_t colon = text.find(':');  // The first one: xe-0/0/96:0 is a port too.
  CableEnd end{.device = text.substr(0, colon)};
  const std::vector<std::string> names = device_names(config);
  if (std::ranges::count(names, end.device) == 0) {
    table.refuse(key, fmt::format("names {}, which is no nic or switch; {}", end.device,
                                  suggest_spelling(end.device, names)));
  }
  if (std::ranges::count(config.nics, end.device, &NicConfig::name) != 0) {
    if (colon != std::string::npos) {
      table.refuse(key, fmt::format("gives a port of a nic, which is one port; write \"{}\"", end.device));
    }
  } else if (colon == std::string::npos) {
    table.refuse(key, fmt::format("lacks the switch's port; write it like \"{}:et-0/0/96\"", end.device));
  } else {
    end.port = checked_port_name(table, key, text.substr(colon + 1));
  }
  if (is_cabled(end, config)) table.refuse(key, fmt::format("uses {} again; a port takes one cable", text));
  return end;
}

Cable read_cable(TableReader& table, const Config& config) {
  std::string from;
  std::string to;
  table.read("from", from);
  table.read("to", to);
  table.finish();
  Cable cable{read_cable_end(table, "from", from, config), read_cable_end(table, "to", to, config)};
  if (cable.from.port.empty() && cable.to.port.empty()) {
    table.refuse("to", "joins two nics; cable each nic to a switch");
  }
  if (cable.from.device == cable.to.device) {
    table.refuse("to", fmt::format("joins {} to itself; remove the cable", cable.to.device));
  }
  return cable;
}

}  // namespace

std::string_view name_of(SwitchKind kind) { return kSwitchKindWords.at(static_cast<size_t>(kind)); }

std::string checked_port_name(const TableReader& table, std::string_view key, std::string_view text) {
  check_word(table, key, text, "/:_-", kMaxNameLength);
  return ascii_lower_case(std::string(text));
}

CablingReader::CablingReader(TableReader& file)
    : nics_(file.tables("nic", kMaxNics)),
      switches_(file.tables("switch", kMaxSwitches)),
      cables_(file.tables("cable", kMaxCables)) {}

void CablingReader::read_into(Config& config) {
  if (nics_.empty() && switches_.empty() && cables_.empty()) {
    config.nics = {{.name = "nic0"}, {.name = "nic1"}};
    config.switches = {{.name = "soft", .kind = SwitchKind::soft}};
    config.cables = {{{"nic0"}, {"soft", "et-0/0/96"}}, {{"nic1"}, {"soft", "et-0/0/97"}}};
    return;
  }
  if (switches_.empty()) {
    if (nics_.empty()) cables_.front().refuse("to", "has nothing to join; add [[nic]] and [[switch]] tables");
    nics_.front().refuse("name", "has no switch to send to; add a [[switch]] and a [[cable]]");
  }
  const auto is_soft = [](const SwitchEntry& entry) { return entry.kind == SwitchKind::soft; };
  for (TableReader& table : switches_) {
    const SwitchEntry entry = read_switch(table);
    check_name_is_new(table, entry.name, config);
    config.switches.push_back(entry);
    if (is_soft(entry) != is_soft(config.switches.front())) {
      table.refuse("kind", "mixes soft and other switches; make all of them soft, or none");
    }
  }
  if (nics_.empty())
    switches_.front().refuse("name", "has no nic to send to it; add a [[nic]] and a [[cable]]");
  for (TableReader& table : nics_) {
    const NicConfig nic = read_nic(table, is_soft(config.switches.front()));
    check_name_is_new(table, nic.name, config);
    for (const NicConfig& other : config.nics) {
      if (!same_host_port(nic, other)) continue;
      table.refuse("name", fmt::format("{} is the same host port as {}; choose another, or set port on both "
                                       "if they share a PCI address",
                                       nic.name, other.name));
    }
    config.nics.push_back(nic);
  }
  for (TableReader& table : cables_) config.cables.push_back(read_cable(table, config));
  for (size_t index = 0; index < nics_.size(); ++index) {
    const std::string& name = config.nics[index].name;
    if (!is_cabled({name}, config)) {
      nics_[index].refuse("name", fmt::format("{} has no cable; add a [[cable]] from it to a switch", name));
    }
  }
}

}  // namespace wiremul
