#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shared/wire/switch_config.h"

namespace wiremul {

// A filter compiled for first-match look-up: one hash table for each pair of prefix lengths in use.
class FilterTable {
 public:
  static constexpr int kNone = -1;

  struct Action {
    int counter = kNone;
    int mirror = kNone;  // Index into the configuration's mirrors.
    bool discard = true;
  };

  FilterTable(const Filter& filter, const std::vector<Mirror>& mirrors);

  const Action& match(Mac destination, Mac source) const {
    uint32_t first = no_match_;
    for (const Tuple& tuple : tuples_) {
      const size_t at =
          tuple.find(destination.value & tuple.destination_mask, source.value & tuple.source_mask);
      first = std::min(first, tuple.entries[at].term);
    }
    return actions_[first];
  }

  // The destination bits that any term looks at.
  uint64_t destination_mask() const { return destination_mask_; }
  const std::vector<std::string>& counter_names() const { return counter_names_; }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  struct Entry {
    uint64_t destination = 0;
    uint64_t source = 0;
    uint32_t term = kEmpty;
  };

  struct Tuple {
    uint64_t destination_mask;
    uint64_t source_mask;
    int shift;
    std::vector<Entry> entries;

    // The entry with this key, or the empty one where it would go.
    size_t find(uint64_t destination, uint64_t source) const {
      size_t at = (destination + (source << 16)) * 0x9e37'79b9'7f4a'7c15 >> shift;
      while (entries[at].term != kEmpty &&
             (entries[at].destination != destination || entries[at].source != source)) {
        at = at == 0 ? entries.size() - 1 : at - 1;
      }
      return at;
    }
  };

  std::vector<Tuple> tuples_;
  std::vector<Action> actions_;  // By term, and then the implicit discard.
  uint32_t no_match_;
  uint64_t destination_mask_ = 0;
  std::vector<std::string> counter_names_;
};

}  // namespace wiremul
