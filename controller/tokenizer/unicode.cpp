#include "controller/tokenizer/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace wiremul {
namespace {

struct CodeRange {
  int32_t first;
  int32_t last;
};

// Assigned in Unicode 15 and 16, which `tokenizers` knows and PCRE2 10.42 does not.
constexpr CodeRange kNewUppercase[] = {
    {0x1C89, 0x1C89}, {0xA7CB, 0xA7CC}, {0xA7DA, 0xA7DA}, {0xA7DC, 0xA7DC}, {0x10D50, 0x10D65},
};
constexpr CodeRange kNewLowercase[] = {
    {0x1C8A, 0x1C8A}, {0xA7CD, 0xA7CD}, {0xA7DB, 0xA7DB}, {0x10D70, 0x10D85}, {0x1DF25, 0x1DF2A},
};
constexpr CodeRange kNewCaseless[] = {
    {0x105C0, 0x105F3}, {0x10D4A, 0x10D4F}, {0x10D6F, 0x10D6F}, {0x10EC2, 0x10EC4}, {0x1123F, 0x11240},
    {0x11380, 0x11389}, {0x1138B, 0x1138B}, {0x1138E, 0x1138E}, {0x11390, 0x113B5}, {0x113B7, 0x113B7},
    {0x113D1, 0x113D1}, {0x113D3, 0x113D3}, {0x11BC0, 0x11BE0}, {0x11F02, 0x11F02}, {0x11F04, 0x11F10},
    {0x11F12, 0x11F33}, {0x1342F, 0x1342F}, {0x13441, 0x13446}, {0x13460, 0x143FA}, {0x16100, 0x1611D},
    {0x16D40, 0x16D6C}, {0x18CFF, 0x18CFF}, {0x1B132, 0x1B132}, {0x1B155, 0x1B155}, {0x1E030, 0x1E06D},
    {0x1E4D0, 0x1E4EB}, {0x1E5D0, 0x1E5ED}, {0x1E5F0, 0x1E5F0}, {0x2B739, 0x2B739}, {0x2EBF0, 0x2EE5D},
    {0x31350, 0x323AF},
};
constexpr CodeRange kNewMarks[] = {
    {0x897, 0x897},     {0xCF3, 0xCF3},     {0xECE, 0xECE},     {0x10D69, 0x10D6D}, {0x10EFC, 0x10EFF},
    {0x11241, 0x11241}, {0x113B8, 0x113C0}, {0x113C2, 0x113C2}, {0x113C5, 0x113C5}, {0x113C7, 0x113CA},
    {0x113CC, 0x113D0}, {0x113D2, 0x113D2}, {0x113E1, 0x113E2}, {0x11F00, 0x11F01}, {0x11F03, 0x11F03},
    {0x11F34, 0x11F3A}, {0x11F3E, 0x11F42}, {0x11F5A, 0x11F5A}, {0x13440, 0x13440}, {0x13447, 0x13455},
    {0x1611E, 0x1612F}, {0x1E08F, 0x1E08F}, {0x1E4EC, 0x1E4EF}, {0x1E5EE, 0x1E5EF},
};
constexpr CodeRange kNewNumerals[] = {
    {0x10D40, 0x10D49}, {0x116D0, 0x116E3}, {0x11BF0, 0x11BF9}, {0x11F50, 0x11F59}, {0x16130, 0x16139},
    {0x16D70, 0x16D79}, {0x1CCF0, 0x1CCF9}, {0x1D2C0, 0x1D2D3}, {0x1E4F0, 0x1E4F9}, {0x1E5F1, 0x1E5FA},
};
// The Mongolian vowel separator is a space only to PCRE2.
constexpr CodeRange kFormerSpaces[] = {{0x180E, 0x180E}};

struct StandIns {
  std::span<const CodeRange> ranges;
  std::string_view three_bytes;
  std::string_view four_bytes;
};

constexpr std::array<StandIns, 6> kStandIns{{
    {kNewUppercase, "\u1E00", "\U00010400"},
    {kNewLowercase, "\u1E01", "\U00010428"},
    {kNewCaseless, "", "\U00010000"},
    {kNewMarks, "\u20D0", "\U000101FD"},
    {kNewNumerals, "", "\U00010107"},
    {kFormerSpaces, "\u200B", ""},
}};

// Normalisation leaves these alone and stops at them. Unicode 9 had not assigned them, except for U+11A7,
// which utf8proc 2.8 would drop after a Hangul syllable.
constexpr CodeRange kUnnormalized[] = {
    {0x7FD, 0x7FD},     {0x897, 0x89F},     {0x8CA, 0x8D3},     {0x9FE, 0x9FE},     {0xC3C, 0xC3C},
    {0xD3B, 0xD3C},     {0xEBA, 0xEBA},     {0x11A7, 0x11A7},   {0x1715, 0x1715},   {0x1ABF, 0x1ACE},
    {0x1DF6, 0x1DFA},   {0xA82C, 0xA82C},   {0x105C0, 0x105F3}, {0x10D24, 0x10D27}, {0x10D69, 0x10D6D},
    {0x10EAB, 0x10EAC}, {0x10EFD, 0x10EFF}, {0x10F46, 0x10F50}, {0x10F82, 0x10F85}, {0x11070, 0x11070},
    {0x1133B, 0x1133B}, {0x11380, 0x113E2}, {0x1145E, 0x1145E}, {0x11839, 0x1183A}, {0x11930, 0x11943},
    {0x119E0, 0x119E0}, {0x11A34, 0x11A34}, {0x11A47, 0x11A47}, {0x11A99, 0x11A99}, {0x11D42, 0x11D45},
    {0x11D97, 0x11D97}, {0x11F41, 0x11F42}, {0x1611E, 0x1612F}, {0x16D63, 0x16D6A}, {0x16FF0, 0x16FF1},
    {0x1E08F, 0x1E08F}, {0x1E130, 0x1E136}, {0x1E2AE, 0x1E2AE}, {0x1E2EC, 0x1E2EF}, {0x1E4EC, 0x1E4EF},
    {0x1E5EE, 0x1E5EF},
};

bool in_ranges(std::span<const CodeRange> ranges, int32_t code) {
  const auto range = std::ranges::lower_bound(ranges, code, {}, &CodeRange::last);
  return range != ranges.end() && range->first <= code;
}

// Calls visit(code point, its bytes) for each character.
template <class Visitor>
void for_each_character(std::string_view text, Visitor visit) {
  while (!text.empty()) {
    int32_t code = static_cast<uint8_t>(text[0]);
    const size_t length =
        code < 0x80 ? 1 : utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &code);
    visit(code, text.substr(0, length));
    text.remove_prefix(length);
  }
}

// Moves decomposed characters to `text`, composed.
void flush_composed(std::vector<int32_t>& codes, std::string& text) {
  if (codes.empty()) return;
  const auto combining_class = [](int32_t code) { return utf8proc_get_property(code)->combining_class; };
  // utf8proc's own reordering is quadratic in the length of a run of marks.
  for (auto run = codes.begin(); run != codes.end();) {
    run = std::find_if(run, codes.end(), combining_class);
    const auto end = std::find_if_not(run, codes.end(), combining_class);
    if (end - run > 1) std::ranges::stable_sort(run, end, {}, combining_class);
    run = end;
  }
  codes.push_back(0);  // Room for the terminator that utf8proc writes.
  const auto length = utf8proc_reencode(codes.data(), std::ssize(codes) - 1,
                                        static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE));
  text.append(reinterpret_cast<const char*>(codes.data()), length);
  codes.clear();
}

}  // namespace

std::string with_stand_ins(std::string_view text) {
  std::string result(text);
  for_each_character(text, [&](int32_t code, std::string_view bytes) {
    if (bytes.size() < 3) return;
    for (const StandIns& group : kStandIns) {
      if (!in_ranges(group.ranges, code)) continue;
      std::ranges::copy(bytes.size() == 3 ? group.three_bytes : group.four_bytes,
                        result.data() + (bytes.data() - text.data()));
    }
  });
  return result;
}

std::string to_nfc(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  std::vector<int32_t> codes;
  for_each_character(text, [&](int32_t code, std::string_view bytes) {
    if (code < 0x80 || in_ranges(kUnnormalized, code)) {
      flush_composed(codes, result);
      result += bytes;
      return;
    }
    // An ASCII letter is in normal form unless a mark follows it, so it is taken back only now.
    if (codes.empty() && !result.empty() && static_cast<uint8_t>(result.back()) < 0x80) {
      codes.push_back(result.back());
      result.pop_back();
    }
    std::array<int32_t, 4> parts{};  // The longest canonical decomposition.
    const auto count = utf8proc_decompose_char(code, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
  });
  flush_composed(codes, result);
  return result;
}

}  // namespace wiremul
