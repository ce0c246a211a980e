#include "shared/dpdk/eal.h"

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <rte_log.h>
#include <sched.h>
#include <spdlog/spdlog.h>

#include "shared/base/error.h"

namespace wiremul {
namespace {

thread_local std::string last_complaint;

ssize_t log_dpdk_line(void*, const char* text, size_t length) {
  std::string_view line(text, length);
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (rte_log_cur_msg_loglevel() <= static_cast<int>(RTE_LOG_ERR)) last_complaint = line;
  spdlog::debug("{}", line);
  return static_cast<ssize_t>(length);
}

}  // namespace

Eal::Eal(unsigned lcore, std::vector<std::string> arguments, bool telemetry) {
  rte_openlog_stream(::fopencookie(nullptr, "w", {.write = log_dpdk_line}));
  // DPDK's default address is inside the range that AddressSanitizer reserves.
  arguments.insert(arguments.begin(), {"wiremul", fmt::format("--lcores={}@{}", lcore, ::sched_getcpu()),
                                       "--base-virtaddr=0x200000000000"});
  if (!telemetry) arguments.emplace_back("--no-telemetry");
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());

  // It pins its caller, and every later thread would inherit that.
  cpu_set_t allowed;
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  const int status = rte_eal_init(static_cast<int>(pointers.size()), pointers.data());
  ::sched_setaffinity(0, sizeof allowed, &allowed);
  if (status < 0) throw_dpdk_error(rte_errno, "start DPDK");
}

LcoreRegistration::LcoreRegistration() {
  if (rte_thread_register() != 0) throw_dpdk_error(rte_errno, "register a thread");
}

LcoreRegistration::~LcoreRegistration() { rte_thread_unregister(); }

std::vector<std::string> private_memory_arguments(const std::string& run, size_t megabytes) {
  return {"--file-prefix=" + run, "--no-huge", "--no-shconf", "-m", std::to_string(megabytes)};
}

void throw_dpdk_error(int error_number, std::string_view action) {
  const std::string detail = last_complaint.empty() ? "" : fmt::format(" ({})", last_complaint);
  throw RunError("cannot {}: {}{}; -v shows DPDK's log", action, rte_strerror(error_number), detail);
}

void check_dpdk(int status, std::string_view action) {
  if (status < 0) throw_dpdk_error(-status, action);
}

int last_dpdk_error() { return rte_errno; }

}  // namespace wiremul
