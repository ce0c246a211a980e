#include "controller/scheduler/scheduler.h"

#include <gtest/gtest.h>
#include <rte_ethdev.h>

#include <numeric>
#include <random>

#include "controller/readout/read_cost.h"
#include "rx_counter/rx_counter.h"
#include "shared/dpdk/frames.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "shared/wire/frame.h"
#include "tests/unit/pipeline/layouts.h"
#include "tests/unit/private_eal.h"

namespace wiremul {
namespace {

TEST(Cutting, CoversEveryOutputAndColumnOnceWhateverIsPutBack) {
  constexpr uint32_t kShares = 64;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Job job;
    size_t results = 0;
    for (size_t count = random() % 6; count != 0; --count) {
      Sum& sum = job.sums.emplace_back(Sum{.outputs = static_cast<uint32_t>(random() % 50)});
      const auto columns = static_cast<uint32_t>(1 + random() % 2048);
      sum.addends = {{.weights = {.order = static_cast<Order>(random() % 2), .columns = columns}}};
      sum.mean_term = 1 << random() % 24;
      sum.mean_magnitude = sum.mean_term * columns;
      results += sum.outputs;
    }
    Cutter cutter(job, round % 2 == 0 ? EncodingKind::length : EncodingKind::count, round % 4 < 2);
    std::vector<int> covered(results * kShares);
    std::vector<Piece> held;
    while (!cutter.empty() || !held.empty()) {
      if (!cutter.empty() && (held.empty() || random() % 2 == 0)) {
        const uint32_t per_output = cutter.entries()[cutter.next().sum].layout.per_output();
        const uint32_t counters = per_output + random() % 300;
        const Piece& piece = held.emplace_back(cutter.cut(1 << random() % 20, counters));
        ASSERT_GT(piece.outputs, 0u);
        ASSERT_LE(piece.outputs * per_output, counters);
        continue;
      }
      std::swap(held[random() % held.size()], held.back());
      const Piece piece = held.back();
      held.pop_back();
      if (random() % 3 == 0) {
        cutter.put_back(piece);
        continue;
      }
      cutter.for_each_sum(piece, [&](const Cutter::Entry& entry, uint32_t first, uint32_t outputs) {
        EXPECT_EQ(entry.layout.digits, cutter.entries()[piece.sum].layout.digits);
        for (size_t at = 0; at < size_t{outputs} * kShares; ++at) {
          covered.at((entry.first_result + first) * kShares + at) +=
              at % kShares * piece.columns.count / kShares == piece.columns.index;
        }
        return true;
      });
    }
    ASSERT_EQ(covered, std::vector<int>(covered.size(), 1)) << "round " << round;
    ASSERT_EQ(cutter.counters_left(), 0u);
  }
}

TEST(ReadChoice, NoMixOfReadsIsQuicker) {
  const Config config = load_config(std::nullopt, {"pipeline.readout=counters"});
  const NetworkPlan plan = plan_network(config);  // Its banks hold 10, 384 and 883 counters.
  for (int wanted = 1; wanted < 6000; wanted += 97) {
    double chosen = 0;
    for (int left = wanted; left > 0;) {
      const auto granted =
          grant_banks(config, plan, {.counters = static_cast<uint64_t>(left), .per_output = 1});
      const auto size = static_cast<int>(std::reduce(granted.begin(), granted.end()));
      ASSERT_GT(size, 0);
      chosen += read_seconds(1, size);
      left -= size;
    }
    for (int large = 0; large < 8; ++large) {
      for (int middle = 0; middle < 17; ++middle) {
        const int small = (std::max(wanted - 883 * large - 384 * middle, 0) + 9) / 10;
        ASSERT_LE(chosen,
                  read_seconds(small + middle + large, 10 * small + 384 * middle + 883 * large) + 1e-9);
      }
    }
  }
}

// A real RX counter, on a port that receives what it sends.
struct Loopback {
  PrivateEal eal;
  rte_mempool* pool = create_frame_pool("loop", 255, 0);
  StartedPort port{create_virtual_port("net_ring0"), "loop", {}, pool};
  Contract& contract = create_contract(
      {.burst = 64, .window = 64, .fence_epoch = 1000, .nic_count = 1, .nics = {{{port.id(), 1}}}}, 64, 0);
  std::unique_ptr<Stage> counter = make_rx_counter(contract, 0);
  Lanes lanes{contract, [] {}};
};

struct WireFrame {
  Descriptor descriptor;
  uint32_t epoch;
};
using Mishap = std::function<void(int attempt, std::vector<WireFrame>&)>;

// Plays the planner, the TX worker and a wire on which `mishap` happens.
class Retries : public testing::Test, private Readout {
 protected:
  // Two outputs of 3 + 4 and 3 - 9.
  static constexpr std::array<int32_t, 4> kTerms{3, 4, 3, -9};
  static constexpr std::array<int32_t, 2> kOnes{1, 1};

  std::vector<int64_t> run(Mishap mishap) {
    mishap_ = std::move(mishap);
    loop().contract.resends = 0;
    const Matrix matrix{
        std::as_bytes(std::span(kTerms)).data(), {}, ElementType::i32, Order::row_major, 2, 2, 8};
    const Addend addend{.weights = matrix, .inputs = std::as_bytes(std::span(kOnes)).data()};
    std::vector<int64_t> results(2);
    scheduler.run({.sums = {{.addends = {addend}, .outputs = 2}}}, results);
    return results;
  }

  static Loopback& loop() {
    static Loopback once;
    return once;
  }

  const std::vector<int64_t> right{7, -6};
  Scheduler scheduler{loop().lanes, *this, {}, 1};

 private:
  bool counters_are_scarce() const override { return false; }
  std::optional<Seat> offer(const Demand&) override {
    return occupied_ ? std::nullopt : std::optional(Seat{.counters = kSlotCounters});
  }
  void occupy(const Seat&) override { occupied_ = true; }

  void collect(Referee& referee) override {
    std::vector<WireFrame> frames = plan(loop().contract.slots[0]);
    mishap_(attempts_++, frames);
    for (const WireFrame& frame : frames) {
      rte_mbuf* buffer = rte_pktmbuf_alloc(loop().pool);
      rte_pktmbuf_append(buffer, frame.descriptor.length);
      FrameWriter(destination_of(0), {}, 10, {.epoch = frame.epoch})
          .write(bytes_of(buffer), frame.descriptor.counter, 0);
      ASSERT_EQ(rte_eth_tx_burst(loop().port.id(), 0, &buffer, 1), 1);
    }
    loop().counter->poll();
    std::vector<Tally> tallies;
    loop().lanes.read_tallies(0, tallies);
    occupied_ = false;
    if (!referee.accept(0, tallies)) referee.reject(0);
  }

  static std::vector<WireFrame> plan(Slot& slot) {
    const Part& part = slot.part;
    std::vector<Descriptor> descriptors;
    slot.planned = {};
    for (uint32_t at = 0; at < 2 * part.outputs; ++at) {
      const int32_t term = kTerms.at(2 * part.first_output + at);
      encode_term(part.layout, at / 2 * part.layout.per_output(), term, descriptors);
      slot.planned.checksum += static_cast<uint64_t>(int64_t{term} * checksum_weight(slot.epoch, at / 2));
    }
    slot.planned.frames = descriptors.size();
    std::vector<WireFrame> frames;
    frames.reserve(descriptors.size());
    for (const Descriptor descriptor : descriptors) frames.push_back({descriptor, slot.epoch});
    return frames;
  }

  Mishap mishap_;
  bool occupied_ = false;
  int attempts_ = 0;
};

TEST_F(Retries, ASoundWireNeedsNone) {
  EXPECT_EQ(run([](int, auto&) {}), right);
  EXPECT_EQ(scheduler.resends(), 0u);
}

TEST_F(Retries, ALossHiddenByADuplicateOfTheSameLengthIsRejected) {
  const auto swap_one = [](int attempt, std::vector<WireFrame>& frames) {
    if (attempt == 0) frames[2] = frames[0];
  };
  EXPECT_EQ(run(swap_one), right);
  EXPECT_EQ(scheduler.resends(), 1u);
}

TEST_F(Retries, ALateFrameIsNotCountedInTheNextAttempt) {
  WireFrame late{};
  const auto hold_one = [&](int attempt, std::vector<WireFrame>& frames) {
    if (attempt == 1) frames.insert(frames.begin() + 2, late);
    if (attempt != 0) return;
    late = frames.back();
    frames.pop_back();
  };
  EXPECT_EQ(run(hold_one), right);
  EXPECT_EQ(scheduler.resends(), 1u);
}

TEST_F(Retries, ALateFrameCannotStandInForALostOne) {
  const auto age_one = [](int attempt, std::vector<WireFrame>& frames) { frames[1].epoch -= attempt == 0; };
  EXPECT_EQ(run(age_one), right);
  EXPECT_EQ(scheduler.resends(), 1u);
}

TEST_F(Retries, TheyAreBounded) {
  EXPECT_THROW(run([](int, auto& frames) { frames.pop_back(); }), FramesLost);
}

}  // namespace
}  // namespace wiremul
