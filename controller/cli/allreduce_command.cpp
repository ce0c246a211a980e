#include "allreduce/include/wiremul/allreduce.h"
#include "controller/allreduce/benchmark.h"
#include "controller/allreduce/cpu_split.h"
#include "controller/cli/commands.h"
#include "shared/base/fixed_text.h"
#include "shared/base/interrupt.h"
#include "shared/switchml/packet.h"
#include "soft_switch/standalone.h"

namespace wiremul {
namespace {

struct AllreduceFigures {
  double seconds = 0;
  allreduce::Statistics sent;
  std::optional<double> mpi_seconds;
  std::optional<double> mpi_shared_memory_seconds;
};

class AllreduceRun {
 public:
  AllreduceRun(const AllreduceOptions& options, Ranks& ranks)
      : options_(options), ranks_(ranks), elements_(options.size / sizeof(float)) {}

  template <class Summer>
  double time(std::string_view name, Summer& summer) {
    const auto sum = [&](auto values) { summer.sum(values); };
    return options_.integers ? time_allreduce<int32_t>(ranks_, name, elements_, options_.repeats, sum)
                             : time_allreduce<float>(ranks_, name, elements_, options_.repeats, sum);
  }

  AllreduceFigures time_switch(const SoftSwitchConfig& soft_switch) {
    allreduce::Options worker_options{.rank = ranks_.rank(),
                                      .workers = ranks_.size(),
                                      .switch_ip = options_.switch_ip,
                                      .shared_memory = options_.shared_memory,
                                      .interface = options_.interface,
                                      .entries = options_.entries,
                                      .window = options_.window,
                                      .plain = options_.plain,
                                      .timeout = std::chrono::ceil<std::chrono::milliseconds>(
                                          std::chrono::duration<double>(options_.timeout)),
                                      .cancel = &interrupt_requested};
    CpuSplit cpus(ranks_.size());
    std::optional<HostedSwitchMl> hosted;
    if (options_.switch_ip.empty() && options_.shared_memory.empty()) {
      if (!ranks_.on_one_machine()) {
        throw InputError(
            "the ranks are on several machines; start a switch that they all reach, and give --switch IP");
      }
      FixedText<64> path;
      if (ranks_.rank() == 0) {
        cpus.move_to_switch_cpu();  // The switch's thread inherits it.
        path.assign(hosted.emplace(ranks_.size(), soft_switch).shared_memory().string());
      }
      cpus.move_to_worker_cpus();
      worker_options.shared_memory = ranks_.gather(path).front().text();
    }
    allreduce::Worker worker(worker_options);
    AllreduceFigures figures{.seconds = time("the switch", worker)};
    for (const allreduce::Statistics& sent : ranks_.gather(worker.statistics())) {
      figures.sent.packets += sent.packets;
      figures.sent.retransmissions += sent.retransmissions;
    }
    return figures;
  }

  void describe(const AllreduceFigures& figures, Report& report) const {
    const std::string type = options_.integers ? "int32" : "float32";
    report.set("ranks", static_cast<uint64_t>(ranks_.size()));
    report.set("elements", elements_);
    report.set("dtype", type);
    report.set("verified", true);
    report.set("mode", ranks_.size() > 1 ? "processes" : "threads");
    report.set("frames", figures.sent.packets);
    report.set("retransmissions", figures.sent.retransmissions);
    report.set("seconds", figures.seconds);
    report.print(fmt::format("{} {} elements on {} rank{}, median of {}, every sum checked\n", elements_,
                             type, ranks_.size(), ranks_.size() > 1 ? "s" : "", options_.repeats));
    const auto add_speed = [&](const std::string& prefix, std::string_view who, const std::string& link,
                               double seconds) {
      report.set(prefix + "elements_per_second", elements_ / seconds);
      report.set(prefix + "link", link);
      report.print(fmt::format("{:<14}{:>9} elements/s {:>9}   over {}\n", who,
                               format_count(elements_ / seconds), format_seconds(seconds), link));
    };
    add_speed("", "switch", options_.switch_ip.empty() ? "shared memory" : "UDP", figures.seconds);
    if (figures.mpi_seconds) add_speed("mpi_", "MPI_Allreduce", ranks_.rival()->link(), *figures.mpi_seconds);
    if (figures.mpi_shared_memory_seconds) {
      add_speed("mpi_shared_memory_", "MPI_Allreduce", "shared memory", *figures.mpi_shared_memory_seconds);
    }
    report.summarise("frames",
                     fmt::format("{}, of which {} were sent again", format_count(figures.sent.packets),
                                 format_count(figures.sent.retransmissions)));
    if (!ranks_.rival()) report.summarise("more ranks", "mpirun -n 4 wiremul allreduce");
  }

 private:
  const AllreduceOptions& options_;
  Ranks& ranks_;
  uint64_t elements_;
};

}  // namespace

void run_allreduce(const AllreduceOptions& options, Report& report) {
  if (options.size % sizeof(float) != 0) {
    throw InputError("--size {} is not a whole number of elements; make it a multiple of 4 bytes",
                     options.size);
  }
  const SoftSwitchConfig soft_switch = options.config.load().soft_switch;
  require_registers(soft_switch);
  const std::unique_ptr<Ranks> ranks =
      Ranks::join(options.switch_ip.empty() ? MpiLink::tcp : MpiLink::automatic);
  if (ranks->size() > static_cast<int>(switchml::kMaxWorkers)) {
    throw InputError("a switch serves up to {} workers; start fewer than {} ranks", switchml::kMaxWorkers,
                     ranks->size());
  }
  AllreduceRun run(options, *ranks);
  MpiRival* mpi = ranks->rival();
  if (mpi && mpi->is_rerun()) {
    report.silence();
    return mpi->finish_rerun(run.time("MPI", *mpi));
  }
  AllreduceFigures figures = run.time_switch(soft_switch);
  if (mpi && options.with_mpi) {
    figures.mpi_seconds = run.time("MPI", *mpi);
    figures.mpi_shared_memory_seconds = mpi->rerun_over_shared_memory();
  }
  if (ranks->rank() != 0) return report.silence();
  run.describe(figures, report);
}

}  // namespace wiremul
