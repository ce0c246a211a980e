#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/unit/dataplane/test_bed.h"

namespace wiremul {
namespace {

using Counts = std::vector<size_t>;
using Burst = std::vector<HandMadeFrame>;

constexpr uint64_t kFirst = HandMadeFrame{}.destination;
const Burst kOneFrame(1);
const Counts kNowhere{0, 0, 0, 0};
const Counts kFlooded{0, 1, 1, 0};

MacPrefix prefix(uint64_t address, int bits = 48) { return {{address}, bits}; }

Burst numbered(size_t count) {
  Burst frames(count);
  for (size_t index = 0; index < count; ++index) frames[index].destination += index;
  return frames;
}

TEST(Switching, FloodsTheVlanButNeverTheIngressPort) {
  TestBed bed;
  EXPECT_EQ(bed.send(0, kOneFrame), kFlooded);
  EXPECT_EQ(bed.out[1], std::vector(1, kOneFrame[0].octets()));
  EXPECT_EQ(bed.out[2], bed.out[1]);
  EXPECT_EQ(bed.send(2, kOneFrame), (Counts{1, 1, 0, 0}));
  EXPECT_EQ(bed.send(3, {{.vlan = 20}}), kNowhere);
}

TEST(Switching, DropsOtherVlansUntaggedFramesAndRunts) {
  TestBed bed;
  EXPECT_EQ(bed.send(0, {{.vlan = 20}, {.vlan = 4095}, {}, {.vlan = 0}, {.length = 59}}), kFlooded);
  EXPECT_EQ(bed.plane.ports()[0].input_drops, 4u);
}

TEST(Switching, ADisabledPortCarriesNothing) {
  TestBed bed;
  bed.config.ports[1].disabled = true;
  bed.commit();
  EXPECT_EQ(bed.send(0, kOneFrame), (Counts{0, 0, 1, 0}));
  EXPECT_EQ(bed.send(1, kOneFrame), kNowhere);
  EXPECT_FALSE(bed.plane.ports()[1].up);
}

TEST(Switching, AccessPortsStripPadAndAddTags) {
  TestBed bed;
  bed.config.ports[1].trunk = false;
  bed.commit();
  const HandMadeFrame untagged{.vlan = 0, .length = 96};
  bed.send(0, {{}, {.length = 60}});
  EXPECT_EQ(bed.out[1], (std::vector{untagged.octets(), HandMadeFrame{.vlan = 0, .length = 60}.octets()}));
  EXPECT_EQ(bed.out[2][0], kOneFrame[0].octets());
  bed.send(1, {untagged, {}});
  EXPECT_EQ(bed.out[0], std::vector(1, kOneFrame[0].octets()));
}

TEST(Switching, TheMtuLeavesOutTheTagAndAppliesBothWays) {
  TestBed bed;
  bed.config.ports[2].mtu = 1000;
  bed.commit();
  EXPECT_EQ(bed.send(0, {{.length = 1004}, {.length = 1005}, {.length = 1518}, {.length = 1519}}),
            (Counts{0, 3, 1, 0}));
  EXPECT_EQ(bed.plane.ports()[0].oversized, 1u);
  EXPECT_EQ(bed.plane.ports()[2].output_drops, 2u);
}

TEST(Switching, StormControlDropsOrShutsThePortUntilACommit) {
  for (const bool shuts : {false, true}) {
    TestBed bed;
    bed.config.ports[0].storm_control = {.percent = 1, .shuts_port_down = shuts};
    bed.config.ports[2].disabled = true;
    bed.commit();
    // 1% of the link takes 90 ms for each of these.
    const Burst storm(3000, {.length = 1500});
    size_t lost = 0;
    for (int round = 0; round < 20 && lost == 0; ++round) lost = storm.size() - bed.send(0, storm)[1];
    EXPECT_GT(lost, 0u);
    EXPECT_EQ(bed.plane.ports()[0].input_drops, lost);
    EXPECT_EQ(bed.plane.ports()[0].up, !shuts);
    bed.commit();
    EXPECT_TRUE(bed.plane.ports()[0].up);
  }
}

TEST(Filters, TheFirstMatchDecidesAndNoMatchDiscards) {
  TestBed bed;
  bed.filter({{.destination = prefix(kFirst), .counter = "exact", .discard = true},
              {.destination = prefix(kFirst, 40), .counter = "batch"},
              {.destination = prefix(kFirst + 1), .counter = "hidden"}});
  EXPECT_EQ(bed.send(0, {{kFirst}, {kFirst + 1}, {kFirst + 256}}), kFlooded);
  EXPECT_EQ(bed.counter("exact").frames, 1u);
  EXPECT_EQ(bed.counter("batch").frames, 1u);
  EXPECT_EQ(bed.counter("hidden").frames, 0u);
}

TEST(Filters, BytesIncludeTheFcs) {
  TestBed bed;
  bed.filter({{.counter = "all"}});
  bed.send(0, {{.length = 60}, {.length = 1514}});
  EXPECT_EQ(bed.counter("all"), (Tally{2, 64 + 1518}));
  EXPECT_EQ(bed.plane.ports()[0].input, bed.counter("all"));
  EXPECT_EQ(bed.plane.ports()[1].output, bed.counter("all"));
}

TEST(Filters, RandomPrefixesOfBothAddressesAgreeWithALinearSearch) {
  std::mt19937_64 random(1);
  // Few bits vary, so that terms overlap and neighbouring frames often match alike.
  const auto address = [&] { return kFirst ^ (random() & 0x0001'0100'0103); };
  const auto some_prefix = [&]() -> std::optional<MacPrefix> {
    if (random() % 4 == 0) return std::nullopt;
    return prefix(address(), std::array{16, 24, 40, 47, 48}[random() % 5]);
  };
  for (int round = 0; round < 60; ++round) {
    TestBed bed;
    std::vector<FilterTerm> terms(1 + random() % 20);
    FilterCounters expected;
    for (FilterTerm& term : terms) {
      term = {"", some_prefix(), some_prefix(), std::to_string(random() % 12), "", random() % 3 == 0};
      expected[term.counter] = {};
    }
    bed.filter(terms);
    Burst frames;
    std::vector<Octets> accepted;
    for (uint64_t source = address(); frames.size() < 300; source = random() % 4 == 0 ? address() : source) {
      const HandMadeFrame& frame =
          frames.emplace_back(HandMadeFrame{address(), source, 10, 60 + random() % 99});
      const auto match = std::ranges::find_if(terms, [&](const FilterTerm& term) {
        return (!term.destination || term.destination->contains({frame.destination})) &&
               (!term.source || term.source->contains({frame.source}));
      });
      if (match == terms.end()) continue;
      expected[match->counter] += {1, frame.length + 4};
      if (!match->discard) accepted.push_back(frame.octets());
    }
    bed.send(0, frames);
    ASSERT_EQ(bed.plane.counters().at("f"), expected) << "round " << round;
    ASSERT_EQ(bed.out[1], accepted) << "round " << round;
  }
}

TEST(Filters, AMirrorCopiesWhatItsTermMatchesEvenIfDiscarded) {
  TestBed bed;
  bed.config.mirrors = {{"m", "p3"}};
  bed.filter({{.destination = prefix(kFirst), .mirror = "m", .discard = true},
              {.destination = prefix(kFirst + 1), .mirror = "m"},
              {}});
  const Burst frames = numbered(3);
  EXPECT_EQ(bed.send(0, frames), (Counts{0, 2, 2, 2}));
  EXPECT_EQ(bed.out[3], (std::vector{frames[0].octets(), frames[1].octets()}));
}

TEST(Filters, CountersStartAgainOnlyWhenTheirFilterIsEditedOrCleared) {
  TestBed bed;
  bed.filter({{.counter = "all"}});
  bed.send(0, kOneFrame);
  bed.config.ports[3].mtu = 9000;
  bed.config.filters.insert(bed.config.filters.begin(), {"other", {{.counter = "before"}}});
  bed.commit();
  bed.plane.clear_counters("other");
  EXPECT_EQ(bed.counter("all").frames, 1u);
  bed.config.filters.back().terms.emplace_back();
  bed.commit();
  EXPECT_EQ(bed.counter("all").frames, 0u);
  bed.send(0, kOneFrame);
  bed.plane.clear_counters("f");
  EXPECT_EQ(bed.counter("all").frames, 0u);
}

bool fits_tcam(size_t terms, int taken, bool beside_a_port_filter) {
  TestBed bed({.tcam_terms_taken = taken});
  bed.filter(std::vector<FilterTerm>(terms, {.counter = "all"}));
  if (beside_a_port_filter) {
    bed.config.filters.push_back({"port", {{}}});
    bed.config.ports[0].input_filter = "port";
    bed.commit();
  }
  EXPECT_EQ(bed.send(0, kOneFrame), kFlooded);
  return bed.counter("all").frames == 1;
}

TEST(Filters, TheTcamFillsInSlicesAndOverflowsSilently) {
  EXPECT_TRUE(fits_tcam(1535, 0, false));
  EXPECT_FALSE(fits_tcam(1536, 0, false));
  EXPECT_TRUE(fits_tcam(1279, 1, false));
  EXPECT_FALSE(fits_tcam(1280, 1, false));
  EXPECT_TRUE(fits_tcam(1279, 0, true));
  EXPECT_FALSE(fits_tcam(1280, 0, true));
}

std::vector<Octets> through(const Faults& faults, size_t port = 0) {
  TestBed bed({.faults = faults});
  bed.send(port, numbered(1000));
  return bed.out[2];
}

TEST(CableFaults, RepeatForASeed) {
  Faults faults{.drop = 0.02, .duplicate = 0.02, .reorder = 0.02, .foreign = 0.02, .seed = 7};
  const auto first = through(faults);
  EXPECT_EQ(through(faults), first);
  faults.seed = 8;
  EXPECT_NE(through(faults), first);
}

TEST(CableFaults, ComeAtTheirRates) {
  EXPECT_NEAR(through({.drop = 0.1}).size(), 900, 40);
  EXPECT_NEAR(through({.duplicate = 0.1}).size(), 1100, 40);
  EXPECT_NEAR(through({.foreign = 0.1}).size(), 1100, 40);
  EXPECT_EQ(through({.drop = 1}).size(), 0u);
}

TEST(CableFaults, ReorderingAndDelayLoseNothing) {
  for (const Faults& faults : {Faults{.reorder = 0.1}, Faults{.delay = 0.1, .delay_ms = 1}}) {
    auto frames = through(faults);
    EXPECT_FALSE(std::ranges::is_sorted(frames));
    std::ranges::sort(frames);
    EXPECT_EQ(frames, through({}));
  }
}

TEST(CableFaults, DropOneChosenFrameOrAllAfterIt) {
  auto sound = through({});
  sound.erase(sound.begin() + 70);
  EXPECT_EQ(through({.drop_frame = 70}), sound);
  sound.resize(70);
  EXPECT_EQ(through({.link_down_after = 70}), sound);
}

TEST(CableFaults, HitHostPortsUnlessAnotherIsNamed) {
  Faults faults{.drop = 1};
  EXPECT_EQ(through(faults, 1).size(), 1000u);
  faults.port.assign("sw:p1");
  EXPECT_EQ(through(faults, 1).size(), 0u);
  EXPECT_EQ(through(faults, 0).size(), 1000u);
}

}  // namespace
}  // namespace wiremul
