#include "controller/calculator/matmul.h"
#include "controller/cli/commands.h"
#include "controller/cli/explanation.h"
#include "controller/cli/held_matmul.h"
#include "controller/cli/progress.h"
#include "controller/cli/session.h"
#include "controller/cli/teamwork.h"

namespace wiremul {
namespace {

void report_result(Report& report, const MatmulResult& result) {
  const std::string type =
      fmt::format("{}{}", result.kind == 'i' ? "int" : "float", 8 * result.element_bytes);
  report.set("shape", result.shape);
  report.set("dtype", type);
  report.set("error_bound", result.error_bound);
  report.summarise("result", result.kind == 'i'
                                 ? type + ", exact"
                                 : fmt::format("{}, each element within {:.3g} of the true product", type,
                                               result.error_bound));
}

}  // namespace

void run_matmul(const MatmulOptions& options, Report& report) {
  const auto team = join_team("matmul", report);
  if (!options.output && !options.explain && !options.run.dry_run) {
    throw InputError("the result has nowhere to go; add -o Y.npy");
  }
  if (options.explain && options.weights_in_switch) {
    throw InputError("--explain shows terms that the host forms; leave it out, or --weights switch");
  }
  const NpyReader w(options.w);
  const NpyReader x(options.x);
  agree_on_matmul(options);
  Session session(options.weights_in_switch ? hold_weights_in_switch(options.run, w, x, report)
                                            : options.run);
  const auto matmul = Matmul::prepare(w, x, options.precision.resolve());
  std::optional<Explanation> explanation;
  if (options.explain) explanation.emplace(session, *matmul);
  std::optional<OutputFile> file;
  if (options.output && !session.dry() && Team::leads()) file.emplace(*options.output);
  session.start();

  std::optional<Progress> progress(std::in_place, "matmul", matmul->terms());
  session.observe([&](const AcceptedPart& part) {
    if (progress) progress->advance(static_cast<double>(part.terms));
    if (explanation) explanation->record(part);
  });
  const MatmulResult result = matmul->run(explanation ? static_cast<JobRunner&>(*explanation) : session);
  progress.reset();

  session.finish(report);
  if (session.dry()) return;
  report_result(report, result);
  if (explanation) {
    const std::string text = explanation->text(result);
    report.set("explanation", text);
    report.print(text);
  }
  if (file) {
    file->write(result.npy);
    file->commit();
  }
}

}  // namespace wiremul
