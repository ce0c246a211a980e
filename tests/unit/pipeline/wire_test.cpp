#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "shared/terms/addend.h"
#include "shared/wire/frame.h"
#include "tests/unit/pipeline/layouts.h"

namespace wiremul {
namespace {

TEST(MacText, ReadsEveryUsualSpelling) {
  for (const char* text :
       {"02:77:6d:00:0a:01", "02-77-6D-00-0A-01", "0277.6d00.0a01", "02776D000a01", "2:77:6d:0:a:1"}) {
    EXPECT_EQ(Mac::parse(text).value_or(Mac{}).text(), "02:77:6d:00:0a:01") << text;
  }
}

TEST(MacText, RefusesAnythingElse) {
  for (const char* text :
       {"", "02:77:6d:00:0a", "02:77:6d:00:0a:", "02:77:6d:00:0a:01:02", "02:77:6d:00:0a:0g",
        "002:77:6d:00:0a:01", "02776d000a0", "02776d000a011", " 02776d000a01", "0x776d000a01"}) {
    EXPECT_FALSE(Mac::parse(text)) << text;
  }
}

// Around every boundary of a frame or a digit, as far as the layout needs no more than thousands of frames.
std::vector<int32_t> awkward_terms(const CounterLayout& layout) {
  const EncodingRules rules = rules_of(layout);
  const int64_t most = std::min<int64_t>(
      kLargestTerm, int64_t{rules.per_frame} << (12 + (layout.digits - 1) * rules.digit_bits));
  std::vector<int64_t> boundaries{rules.whole, rules.per_frame, int64_t{2} * rules.per_frame};
  for (int bits = 0; bits <= 31; ++bits) boundaries.push_back(int64_t{1} << bits);
  std::vector<int32_t> terms;
  for (const int64_t boundary : boundaries) {
    for (int64_t term = boundary - 1; term <= std::min(boundary + 1, most); ++term) {
      terms.insert(terms.end(), {static_cast<int32_t>(term), static_cast<int32_t>(-term)});
    }
  }
  return terms;
}

TEST(Encodings, EveryTermComesBackFromLegalFrames) {
  for (const CounterLayout& layout : all_layouts()) {
    for (const int32_t term : awkward_terms(layout)) {
      std::vector<Descriptor> frames;
      encode_term(layout, 0, term, frames);
      ASSERT_EQ(decode_output(layout, tallies_of(frames, layout.per_output())), term);
      ASSERT_EQ(frames.empty(), term == 0);
      // Stripping the tag must never make a switch pad a frame whose length matters.
      const uint32_t shortest = kShortestFrame + (layout.encoding == EncodingKind::length ? kTagBytes : 0);
      for (const Descriptor frame : frames)
        ASSERT_TRUE(frame.length >= shortest && frame.length <= kLongestFrame);
    }
  }
}

TEST(Encodings, CountersAddTermsAtAnyAddress) {
  std::mt19937 random(1);
  for (const CounterLayout& layout : all_layouts()) {
    const std::vector<int32_t> terms = awkward_terms(layout);
    std::vector<Descriptor> frames;
    int64_t sum = 0;
    for (int index = 0; index < 200; ++index) {
      const int32_t term = terms[random() % terms.size()];
      encode_term(layout, 8000, term, frames);
      sum += term;
    }
    const auto tallies = tallies_of(frames, 8000 + layout.per_output());
    EXPECT_EQ(decode_output(layout, std::span(tallies).subspan(8000)), sum);
  }
}

}  // namespace
}  // namespace wiremul
