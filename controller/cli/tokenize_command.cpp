#include <fmt/format.h>

#include "controller/cli/commands.h"
#include "controller/cli/inputs.h"
#include "controller/tokenizer/tokenizer.h"

namespace wiremul {

void run_tokenize(const TokenizeOptions& options, Report& report) {
  const std::string text = read_text(options.file);
  const std::string model = chosen_model(options.model, options.config.load());
  std::vector<int32_t> tokens = load_tokenizer(fetch_model(model, ModelFiles::tokenizer)).encode(text);
  if (!report.json()) report.print(fmt::format("{}\n", fmt::join(tokens, " ")));
  report.set("tokens", std::move(tokens));
  report.set("frames", uint64_t{0});
  report.set("seconds", 0.0);
  report.set("mode", std::string(name_of(Mode::threads)));
}

}  // namespace wiremul
