#include "controller/cli/explanation.h"

#include <fmt/format.h>

#include <algorithm>

#include "shared/terms/tiles.h"
#include "shared/wire/address.h"
#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

constexpr uint64_t kMostExplainedProducts = 256;

std::string role_of_counter(const CounterLayout& layout, uint32_t counter) {
  const uint32_t digit = layout.folded ? counter : counter / 2;
  const char* sign = layout.folded ? "±" : counter % 2 == 0 ? "+" : "-";
  return digit == 0 ? sign : fmt::format("{} x 2^{}", sign, digit * rules_of(layout).digit_bits);
}

bool is_register(const CounterLayout& layout) { return layout.encoding == EncodingKind::registers; }

std::string register_of(uint32_t address) { return destination_of(address + kFirstOutputRegister).text(); }

std::string rule_of(const CounterLayout& layout) {
  if (is_register(layout))
    return fmt::format("A frame carries up to {} terms, which the switch adds to registers.", kPayloadTerms);
  if (layout.encoding == EncodingKind::count) return "A term v is |v| frames to its output's + or - address.";
  if (layout.folded)
    return fmt::format("A term v is one frame of {} + v bytes to its output's address.", kFoldedLengthOfZero);
  return fmt::format("A term v is one frame of {} + |v| bytes to its output's + or - address.",
                     kLengthOfZero);
}

}  // namespace

Explanation::Explanation(JobRunner& network, const Matmul& matmul) : network_(network) {
  const MatmulShape& shape = matmul.shape();
  const uint64_t products = uint64_t{shape.rows} * shape.columns * shape.vectors;
  if (products == 0 || products > kMostExplainedProducts) {
    throw InputError(
        "--explain shows 1 to {} products, and this has {}; try examples/paper_w.npy and "
        "examples/paper_x.npy",
        kMostExplainedProducts, products);
  }
  for (uint32_t v = 0; v < shape.vectors; ++v) {
    for (uint32_t limb = 0; limb < matmul.sums_per_vector(); ++limb) {
      for (uint32_t i = 0; i < shape.rows; ++i) {
        std::string name = shape.vectors == 1 ? fmt::format("y[{}]", i) : fmt::format("y[{},{}]", i, v);
        if (limb > 0) name += fmt::format(" x 2^{}", limb * kLimbBits);
        outputs_.push_back({name});
      }
    }
  }
}

void Explanation::run(const Job& job, std::span<int64_t> results) {
  TermFormer former;
  size_t first = 0;
  for (const Sum& sum : job.sums) {
    former.start(sum.addends.front(), {.outputs = sum.outputs});
    while (const TermTile* tile = former.next()) {
      for (uint32_t line = 0; line < tile->lines; ++line) {
        std::copy_n(tile->terms + line * tile->stride, tile->length,
                    std::back_inserter(outputs_[first + tile->first_output + line].terms));
      }
    }
    first += sum.outputs;
  }
  network_.run(job, results);
}

void Explanation::record(const AcceptedPart& part) {
  const uint32_t each = part.layout.per_output();
  for (uint32_t k = 0; k < part.outputs; ++k) {
    const std::span tallies = part.tallies.subspan(k * each, each);
    outputs_[part.first_output + k].readings.push_back(
        {part.first_address + k * each, part.layout, {tallies.begin(), tallies.end()}});
  }
}

std::string Explanation::frames_of(const Output& output) {
  std::string text;
  const Reading& reading = output.readings.front();
  for (const int32_t term : output.terms) {
    if (is_register(reading.layout)) {
      if (term != 0)
        text += fmt::format("   {:<8} term {:>4}: to register {}\n", output.name, term,
                            register_of(reading.first_address));
      continue;
    }
    std::vector<Descriptor> frames;
    encode_term(reading.layout, 0, term, frames);
    for (auto run = frames.begin(); run != frames.end();) {
      const auto end = std::find_if(run, frames.end(), [&](Descriptor frame) {
        return frame.counter != run->counter || frame.length != run->length;
      });
      text += fmt::format("   {:<8} term {:>4}: {:>3} x {} bytes to {} ({})\n", output.name, term, end - run,
                          run->length, destination_of(reading.first_address + run->counter).text(),
                          role_of_counter(reading.layout, run->counter));
      run = end;
    }
  }
  return text;
}

std::string Explanation::counters_of(const Output& output) {
  std::string text;
  for (const auto& [first_address, layout, tallies] : output.readings) {
    if (is_register(layout)) {
      text += fmt::format("   {:<8} register {} holds {}\n", output.name, register_of(first_address),
                          decode_output(layout, tallies));
      continue;
    }
    for (uint32_t counter = 0; counter < tallies.size(); ++counter) {
      if (tallies[counter].frames == 0) continue;
      text += fmt::format("   {:<8} {} ({}): {} frames, {} bytes\n", output.name,
                          destination_of(first_address + counter).text(), role_of_counter(layout, counter),
                          tallies[counter].frames, tallies[counter].bytes);
    }
    text += fmt::format("   {:<8} decodes to {}\n", output.name, decode_output(layout, tallies));
  }
  return text;
}

std::string Explanation::text(const MatmulResult& result) const {
  std::string terms, frames, counters, rule;
  for (const Output& output : outputs_) {
    terms += fmt::format("   {:<8}{:>5}\n", output.name, fmt::join(output.terms, " "));
    if (output.readings.empty()) continue;
    rule = rule_of(output.readings.front().layout);
    frames += frames_of(output);
    counters += counters_of(output);
  }

  const NpyReader reader(result.npy, "the result");
  const auto list = [&](auto values) {
    reader.read(0, std::span(values));
    return fmt::format("{}", fmt::join(values, ", "));
  };
  const bool exact = reader.is_integer();

  return fmt::format(
      "1. Terms. The host forms each product W[i,j] * x[j]{}, and adds none.\n{}\n"
      "2. Frames. {}\n   A zero sends nothing, and a large term goes as digits.\n{}\n"
      "3. Counters, as they were read; the rest are zero.\n{}\n"
      "4. Result{}.\n   [{}]\n",
      exact ? "" : " as a whole number of steps", terms, rule, frames, counters,
      exact ? "" : ", scaled back from steps",
      exact ? list(std::vector<int64_t>(reader.size())) : list(std::vector<double>(reader.size())));
}

}  // namespace wiremul
