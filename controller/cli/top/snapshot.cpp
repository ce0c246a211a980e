#include "controller/cli/top/snapshot.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "shared/base/error.h"
#include "shared/base/handle.h"
#include "shared/dpdk/eal.h"

namespace wiremul {
namespace {

constexpr timeval kAnswerPatience{.tv_sec = 2};
constexpr size_t kLongestAnswer = 1 << 16;

// Empty if nobody listens.
std::string ask_for_stats(const std::filesystem::path& run) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (run / kTelemetrySocket).string().copy(address.sun_path, sizeof address.sun_path - 1);
  const FileDescriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, option, &kAnswerPatience, sizeof kAnswerPatience);
  }
  std::string answer(kLongestAnswer, '\0');
  const auto receive = [&] { return ::recv(socket.get(), answer.data(), answer.size(), 0); };
  ssize_t length = 0;
  errno = 0;
  // The first message is a greeting.
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      receive() > 0 && ::send(socket.get(), kStatsCommand, std::strlen(kStatsCommand), MSG_NOSIGNAL) > 0) {
    length = std::max<ssize_t>(receive(), 0);
  }
  if (length == 0 && errno == EAGAIN)
    throw RunSilent("run {} does not answer; resume it if it is stopped", run.filename().string());
  answer.resize(length);
  return answer;
}

}  // namespace

std::optional<RunSnapshot> take_snapshot(const std::filesystem::path& run) {
  const std::string answer = ask_for_stats(run);
  if (answer.empty()) return std::nullopt;
  try {
    const auto stats = nlohmann::ordered_json::parse(answer).front();
    if (stats.is_null()) return std::nullopt;
    RunSnapshot snapshot{stats.at("pid"),
                         stats.at("mode"),
                         stats.at("controller_cpus"),
                         stats.at("uptime_ns"),
                         stats.at("wire_bytes"),
                         stats.at("max_frames_per_second"),
                         stats.at("max_bits_per_second"),
                         stats.at("resends"),
                         stats.at("port_drops")};
    for (const auto& item : stats.items()) {
      const auto& stage = item.value();
      if (!stage.is_object()) continue;
      snapshot.stages.push_back({item.key(), stage.at("name"), stage.at("cpu"), stage.at("frames"),
                                 stage.at("busy_ns"), stage.at("queued"), stage.at("capacity"),
                                 stage.at("drops")});
    }
    return snapshot;
  } catch (const nlohmann::json::exception& error) {
    throw RunError("cannot read the telemetry of run {}: {}; use the wiremul that started it",
                   run.filename().string(), error.what());
  }
}

}  // namespace wiremul
