#include "shared/dpdk/worker.h"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>

#include <csignal>

#include "shared/base/error.h"
#include "shared/base/text.h"
#include "shared/contract/stage.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/run_folder.h"

namespace wiremul {

int worker_main(int argc, char** argv, StageKind kind, StageBody body) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt(program_of(kind)));
  spdlog::set_pattern("%n: %v");
  spdlog::cfg::load_env_levels();
  const uint32_t index = argc == 3 ? parse_integer<uint32_t>(argv[2]).value_or(kMaxLanes) : kMaxLanes;
  if (index >= kMaxLanes) {
    spdlog::error("wiremul starts this program, as: {} RUN INDEX", program_of(kind));
    return 2;
  }
  // Ctrl-C reaches the whole process group, and the controller answers it.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const std::vector<std::string> arguments = read_invitation(argv[1]);
    FileDescriptor turn = wait_for_turn_to_attach(argv[1]);
    const Eal eal(1 + static_cast<unsigned>(kind) * kMaxLanes + index, arguments);
    turn = FileDescriptor();
    Contract& contract = find_contract();
    if (index >= contract.count_of(kind)) throw RunError("this run has no {}", stage_name(kind, index));
    Station& station = contract.station(kind, index);
    report_failure_of(station, [&] { body(contract, index); });
    return station.phase == Phase::failed ? 1 : 0;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return 1;
  }
}

}  // namespace wiremul
