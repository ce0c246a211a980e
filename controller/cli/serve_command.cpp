#include <spdlog/spdlog.h>

#include "controller/cli/commands.h"
#include "controller/cli/inference.h"
#include "controller/serve/notifier.h"
#include "controller/serve/service.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

[[noreturn]] void serve_until_stopped(InferenceOptions options, Report& report) {
  const ServeConfig config = options.run.config.load().serve;
  const AccessRules access(config);
  SystemdNotifier systemd;
  SystemdNotifier::status("loading the model");
  options.on_download = [&](const DownloadProgress& download) { systemd.downloading(download.file); };
  Inference inference(options);
  Session& session = inference.session();
  HttpService service(config, access, {inference.name(), inference.model(), inference.tokenizer()}, session,
                      inference.precision());

  SystemdNotifier::status("starting the pipeline");
  session.start();
  Backend& backend = session.backend();
  const auto publish = [&] {
    service.metrics().set_pipeline(backend.traffic(), backend.free_mbufs());
    systemd.healthy();
  };
  session.before_each_job([&] { service.abandon_if_cancelled(); });
  // In a long request, each accepted part shows that the pipeline is healthy.
  session.observe([&, last = Clock::now()](const AcceptedPart&) mutable {
    if (seconds_since(last) < 0.1) return;
    last = Clock::now();
    publish();
  });

  const std::string status = fmt::format("serving {} on {}", inference.name(), service.url());
  spdlog::info("{}", status);
  SystemdNotifier::ready(status);
  try {
    service.run([&] {
      backend.watch();
      publish();
    });
  } catch (const std::exception&) {
    if (interrupt_requested) SystemdNotifier::stopping();
    report.set("frames", backend.traffic().frames);
    report.set("seconds", backend.traffic().seconds);
    report.set("mode", std::string(backend.mode()));
    throw;
  }
}

}  // namespace

void run_serve(const InferenceOptions& options, Report& report) {
  try {
    serve_until_stopped(options, report);
  } catch (const std::exception& error) {
    if (interrupt_requested) return;  // That is how a service is meant to end.
    SystemdNotifier::status(fmt::format("failed: {}", error.what()));
    throw;
  }
}

}  // namespace wiremul
