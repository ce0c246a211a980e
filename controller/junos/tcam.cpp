#include "controller/junos/tcam.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr int64_t kEntriesPerLoopbackTerm = 4;
constexpr int64_t kMostEntriesCounted = 1'000'000;

// A slice holds entries of one kind only.
enum FilterKind : uint8_t { kPortFilter, kVlanFilter, kRoutedFilter, kLoopbackFilter, kFilterKinds };
using EntriesByKind = std::array<int64_t, kFilterKinds>;

struct FilterSize {
  std::map<std::string, std::map<std::string, int64_t>> values;  // By term and condition.
  bool interface_specific = false;
  EntriesByKind attachments{};

  // A term takes one entry for each combination of its values, and the implicit last term takes one.
  int64_t entries() const {
    int64_t sum = 1;
    for (const auto& [term, conditions] : values) {
      int64_t product = 1;
      for (const auto& [condition, count] : conditions)
        product = std::min(product * count, kMostEntriesCounted);
      sum += product;
    }
    return sum;
  }
};

class FilterSizes {
 public:
  explicit FilterSizes(const Commands& effective) {
    for (const Words& command : effective) {
      if (begins(command, "set policy-options prefix-list * *")) ++prefix_lists_[command[3]];
    }
    for (const Words& command : effective) {
      if (begins(command, "set firewall family * filter * *")) add_statement(command[3], command, 5);
      if (begins(command, "set firewall filter * *")) add_statement("inet", command, 3);
      add_attachment(command);
    }
  }

  EntriesByKind entries(bool ours) const {
    EntriesByKind sums{};
    for (const auto& [key, filter] : filters_) {
      if (is_our_name(key.second) != ours) continue;
      const int64_t entries = filter.entries();
      for (size_t kind = 0; kind < sums.size(); ++kind) {
        const int64_t attachments = filter.attachments[kind];
        const int64_t copies = filter.interface_specific ? attachments : std::min<int64_t>(attachments, 1);
        sums[kind] += copies * entries * (kind == kLoopbackFilter ? kEntriesPerLoopbackTerm : 1);
      }
    }
    return sums;
  }

 private:
  void add_statement(const std::string& family, const Words& command, size_t name_at) {
    FilterSize& filter = filters_[{family, command[name_at]}];
    const auto rest = std::span(command).subspan(name_at + 1);
    if (rest[0] == "interface-specific") filter.interface_specific = true;
    if (rest[0] != "term" || rest.size() < 2) return;
    auto& conditions = filter.values[rest[1]];
    if (rest.size() < 5 || rest[2] != "from") return;
    conditions[rest[3]] +=
        rest[3].ends_with("prefix-list") ? std::max<int64_t>(prefix_lists_[rest[4]], 1) : 1;
  }

  void add_attachment(const Words& command) {
    if (begins(command, "set vlans * forwarding-options filter input *") ||
        begins(command, "set routing-instances * vlans * forwarding-options filter input *")) {
      ++filters_[{"ethernet-switching", command.back()}].attachments[kVlanFilter];
    } else if (begins(command, "set interfaces * unit * family * filter input *") ||
               begins(command, "set interfaces * unit * family * filter input-list *")) {
      const FilterKind layer = command[6] == "ethernet-switching" ? kPortFilter : kRoutedFilter;
      ++filters_[{command[6], command.back()}].attachments[command[2] == "lo0" ? kLoopbackFilter : layer];
    }
  }

  std::map<std::string, int64_t> prefix_lists_;
  std::map<std::pair<std::string, std::string>, FilterSize> filters_;  // By family and name.
};

}  // namespace

void check_tcam(const Commands& effective) {
  const FilterSizes sizes(effective);
  const EntriesByKind ours = sizes.entries(true);
  const EntriesByKind theirs = sizes.entries(false);
  int64_t our_entries = 0;
  int64_t their_slices = 0;
  int64_t slices = 0;
  for (size_t kind = 0; kind < ours.size(); ++kind) {
    our_entries += ours[kind];
    their_slices += tcam_slices_for(theirs[kind]);
    slices += tcam_slices_for(ours[kind] + theirs[kind]);
  }
  // Only someone who raised network.tcam_terms past five slices has asked for the last one.
  const int64_t allowed = tcam_slices_for(our_entries) == kTcamSlices ? kTcamSlices : kTcamSlices - 1;
  if (our_entries == 0 || slices <= allowed) return;

  const int64_t vlan_slices = kTcamSlices - 1 - (their_slices - tcam_slices_for(theirs[kVlanFilter]));
  const int64_t room = vlan_slices * kTcamSliceTerms - theirs[kVlanFilter];
  throw RunError(
      "its TCAM is too full for our {} terms, as other filters take {} of its {} slices and one must stay "
      "free; {}detach other filters",
      our_entries, their_slices, kTcamSlices,
      room > 0 ? fmt::format("set network.tcam_terms to {} or less, or ", room) : "");
}

}  // namespace wiremul
