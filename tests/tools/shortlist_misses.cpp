// Counts the positions of a text at which `--precision fast` picks another best token than it would with a
// full head. Both heads get the same hidden state, and the host reference gives the network's bits.
#include <fmt/core.h>

#include <algorithm>

#include "controller/calculator/rounding_calculator.h"
#include "controller/model/model.h"
#include "controller/scheduler/host_reference.h"
#include "controller/tokenizer/tokenizer.h"
#include "shared/base/files.h"

namespace {

using namespace wiremul;

constexpr size_t kTokensFromEmptyContext = 256;

class BothHeads final : public Calculator {
 public:
  void share(const std::shared_ptr<const Mapping>&) override {}

  void run(const JobLabel& label, std::span<const RealSum> sums) override {
    fast_.run(label, sums);
    for (const RealSum& sum : sums) {
      if (sum.role != Role::head) continue;
      std::vector<float> logits(sum.out.size());
      RealSum whole = sum;
      whole.out = logits;
      full_.run(label, {&whole, 1});
      ++positions;
      misses += std::ranges::max_element(whole.out) - whole.out.begin() !=
                std::ranges::max_element(sum.out) - sum.out.begin();
    }
  }

  size_t positions = 0;
  size_t misses = 0;

 private:
  static Precision with_full_head() {
    Precision precision = precision_of(Preset::fast);
    precision.shortlist = false;
    return precision;
  }

  HostReference reference_;
  RoundingCalculator fast_{reference_, precision_of(Preset::fast)};
  RoundingCalculator full_{reference_, with_full_head()};
};

void count_misses(const char* model_path, const char* text_path, size_t positions) {
  const Checkpoint checkpoint = open_checkpoint(model_path);
  const std::vector<int32_t> tokens = load_tokenizer(checkpoint).encode(read_file(text_path, 1 << 28));
  BothHeads heads;
  Model model(checkpoint, heads);
  for (auto rest = std::span(tokens).first(std::min(positions, tokens.size())); !rest.empty();) {
    const auto piece =
        rest.first(std::min({rest.size(), kTokensFromEmptyContext, size_t{model.info().context}}));
    std::vector<float> logits(piece.size() * model.info().vocabulary);
    model.reset();
    model.forward(piece, Logits::all, logits);
    rest = rest.subspan(piece.size());
    fmt::print("{} misses in {} positions\n", heads.misses, heads.positions);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::runtime_error("usage: shortlist_misses MODEL_PATH TEXT_FILE POSITIONS");
    count_misses(argv[1], argv[2], std::stoul(argv[3]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
