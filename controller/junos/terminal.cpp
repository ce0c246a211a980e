#include "controller/junos/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <termios.h>

#include <array>
#include <mutex>

#include "controller/junos/deadline.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

constexpr std::chrono::minutes kTimeToType{2};

class EchoOff {
 public:
  explicit EchoOff(int terminal) : terminal_(terminal) {
    ::tcgetattr(terminal, &before_);
    termios quiet = before_;
    quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL | ICANON;
    ::tcsetattr(terminal, TCSAFLUSH, &quiet);
  }
  EchoOff(const EchoOff&) = delete;
  ~EchoOff() { ::tcsetattr(terminal_, TCSAFLUSH, &before_); }

 private:
  int terminal_;
  termios before_{};
};

}  // namespace

std::optional<std::string> ask_secret(std::string_view prompt) {
  static std::mutex one_question_at_a_time;
  const std::scoped_lock lock(one_question_at_a_time);
  const FileDescriptor terminal(::open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal) return std::nullopt;
  const EchoOff echo_off(terminal.get());
  if (::write(terminal.get(), prompt.data(), prompt.size()) < 0) return std::nullopt;

  const SshDeadline deadline(kTimeToType, OnInterrupt::stop);
  pollfd input{terminal.get(), POLLIN};
  while (::poll(&input, 1, kWaitRoundMs) <= 0) {
    throw_if_interrupted();
    if (deadline.passed()) throw InputError("nothing was typed at the prompt; set password_file instead");
  }
  std::array<char, 4096> line;  // A terminal's lines are no longer.
  const ssize_t length = ::read(terminal.get(), line.data(), line.size());
  if (length <= 0) return std::nullopt;
  return std::string(line.data(), length - (line[length - 1] == '\n' ? 1 : 0));
}

}  // namespace wiremul
