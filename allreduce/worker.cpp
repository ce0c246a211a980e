#include "allreduce/exchange.h"
#include "shared/base/error.h"

namespace wiremul::allreduce {
namespace {

void check_range(std::string_view name, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) throw InputError("{} is {}; make it {} to {}", name, value, least, most);
}

std::unique_ptr<Link> open_link(const Options& options) {
  check_range("the number of workers", options.workers, 1, switchml::kMaxWorkers);
  check_range("the rank", options.rank, 0, options.workers - 1);
  check_range("the window", options.window, 1, switchml::kPoolSlots / 2);
  check_range("the UDP port", options.port, 1, UINT16_MAX);
  check_range("the timeout in milliseconds", options.timeout.count(), 1, INT32_MAX);
  if (options.entries != switchml::kFewEntries && options.entries != switchml::kManyEntries) {
    throw InputError("a packet cannot have {} entries; use 64 or 256", options.entries);
  }
  if (options.switch_ip.empty() == options.shared_memory.empty()) {
    throw InputError("a worker needs one way to its switch; set either switch_ip or shared_memory");
  }
  return options.switch_ip.empty() ? open_shared_link(options) : open_socket_link(options);
}

}  // namespace

struct Worker::State {
  explicit State(Options given)
      : options(std::move(given)), link(open_link(options)), exchange(options, *link) {}

  // A failed call leaves this worker out of step with the others.
  void run(WireTensor& tensor) {
    if (std::exchange(failed, true))
      throw RunError("an earlier sum failed; start a new job with new workers");
    exchange.sum(tensor);
    failed = false;
  }

  const Options options;
  std::unique_ptr<Link> link;
  Exchange exchange;
  bool failed = false;
};

Worker::Worker(const Options& options) : state_(std::make_unique<State>(options)) {}
Worker::Worker(Worker&&) noexcept = default;
Worker& Worker::operator=(Worker&&) noexcept = default;
Worker::~Worker() = default;

void Worker::sum(std::span<int32_t> values) {
  IntegerTensor tensor(values, state_->options.entries);
  state_->run(tensor);
  tensor.finish();
}

void Worker::sum(std::span<float> values) {
  FloatTensor tensor(values, state_->options.entries, state_->options.workers);
  state_->run(tensor);
  if (const std::span<int32_t> census = tensor.take_census(); !census.empty()) sum(census);
  tensor.finish();
}

Statistics Worker::statistics() const { return state_->exchange.statistics(); }

}  // namespace wiremul::allreduce
