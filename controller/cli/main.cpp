#include "controller/cli/command_line.h"

namespace wiremul {
namespace {

class NetworkBackend final : public Backend {
 public:
  NetworkBackend(const Config& config, const NetworkOptions& options) : network_(config, options) {}

  void share(const std::shared_ptr<const Mapping>& mapping) override { network_.share(mapping); }
  void run(const Job& job, std::span<int64_t> results) override { network_.run(job, results); }
  void observe(std::function<void(const AcceptedPart&)> observer) override {
    network_.observe(std::move(observer));
  }
  void finish() override { network_.finish(); }
  void watch() override { network_.watch(); }
  uint64_t free_mbufs() const override { return network_.free_mbufs(); }
  Traffic traffic() const override { return network_.traffic(); }
  std::string_view mode() const override { return name_of(network_.mode()); }
  int lanes() const override { return network_.lanes(); }
  PipelineShape shape() const override { return network_.shape(); }

 private:
  Network network_;
};

std::unique_ptr<Backend> start_network(const Config& config, const NetworkOptions& options) {
  return std::make_unique<NetworkBackend>(config, options);
}

}  // namespace
}  // namespace wiremul

int main(int argc, char** argv) { return wiremul::run_command_line(argc, argv, wiremul::start_network); }
