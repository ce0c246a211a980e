#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "controller/ranks/digest.h"
#include "controller/ranks/ranks.h"
#include "shared/base/mapping.h"
#include "shared/config/config.h"
#include "shared/terms/column_range.h"

namespace wiremul {

class SpawnedSwitch;

// Several ranks that run one command, each with its share of every matrix's columns.
// Like MPI's world, it belongs to the whole process.
class Team {
 public:
  // Null unless a launcher has started several ranks. It must outlive the command's session.
  static std::unique_ptr<Team> form(std::string_view command);
  // Null on one host.
  static Team* current() { return current_; }
  // Whether this process is the one that prints results and writes files.
  static bool leads() { return !current_ || current_->ranks_->rank() == 0; }

  explicit Team(std::unique_ptr<Ranks> ranks);
  ~Team();

  Ranks& ranks() { return *ranks_; }
  ColumnShare share_of(int rank) const {
    return {static_cast<uint16_t>(rank), static_cast<uint16_t>(ranks_->size())};
  }
  ColumnShare share() const { return share_of(ranks_->rank()); }
  // Random, and the same on all ranks.
  uint32_t first_epoch() const { return first_epoch_; }

  // An InputError on every rank, unless all have the same. `what` is such as "model" or "prompt".
  void require_same(std::string_view what, const Digest& own);
  // This rank's view of the team's configuration: its own nic and no other. In place of an embedded switch,
  // rank 0 starts one that all ranks can reach.
  Config take_place(Config config);

  // Of matrices in these files, each rank is to read only its share.
  void split(const std::vector<std::shared_ptr<const Mapping>>& files) { files_ = files; }
  bool splits(const Matrix& matrix) const;

 private:
  void cable_to_spawned_switch(Config& config);
  void keep_own_nic(Config& config);

  static inline Team* current_ = nullptr;
  // Before `ranks_`, which waits for all ranks as it ends: a port must not lose its switch while it is
  // polled.
  std::unique_ptr<SpawnedSwitch> switch_;
  std::unique_ptr<Ranks> ranks_;
  uint32_t first_epoch_;
  std::vector<std::shared_ptr<const Mapping>> files_;
};

}  // namespace wiremul
