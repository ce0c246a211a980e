#include "shared/switchml/cable_file.h"

#include <emmintrin.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "shared/base/error.h"

namespace wiremul::switchml {
namespace {

constexpr decltype(CableBoard::format) kCableFormat{"wiremul cable 1"};
constexpr off_t kSwitchByte = 0;

bool lock_byte(int file, off_t byte) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return ::fcntl(file, F_OFD_SETLK, &range) == 0;
}

bool switch_is_running(int file) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kSwitchByte, .l_len = 1};
  return ::fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

FileDescriptor open_cables(const std::filesystem::path& path) {
  FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  if (!file) {
    throw InputError("cannot open {}: {}; start the switch first, as the same user", path.string(),
                     std::strerror(errno));
  }
  struct stat status {};
  decltype(CableBoard::format) format{};
  if (::fstat(file.get(), &status) != 0 || status.st_size != sizeof(CableBoard) ||
      ::pread(file.get(), format.data(), format.size(), 0) < 0 || format != kCableFormat) {
    throw InputError("{} is not the shared memory of a wiremul switch; check the path", path.string());
  }
  return file;
}

// It replaces only what a dead switch left.
std::shared_ptr<Mapping> create_cables(const std::filesystem::path& path) {
  if (std::filesystem::exists(path)) {
    if (switch_is_running(open_cables(path).get())) {
      throw InputError("another switch is running on {}; stop it, or choose another path", path.string());
    }
    std::filesystem::remove(path);
  }
  FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || ::ftruncate(file.get(), sizeof(CableBoard)) != 0) {
    throw InputError("cannot create {}: {}; choose a path in /dev/shm", path.string(), std::strerror(errno));
  }
  return std::make_shared<Mapping>(std::move(file), sizeof(CableBoard), PROT_READ | PROT_WRITE);
}

}  // namespace

CableFile::CableFile(const std::filesystem::path& path, Endpoint switch_endpoint, uint32_t first_rank,
                     std::span<const Endpoint> workers)
    : path_(path),
      removes_path_(!path.empty()),
      memory_(path.empty() ? Mapping::of_zeros(sizeof(CableBoard)) : create_cables(path)) {
  if (path.empty()) path_ = fmt::format("/proc/{}/fd/{}", ::getpid(), memory_->descriptor());
  if (!lock_byte(memory_->descriptor(), kSwitchByte)) {
    throw RunError("cannot lock {}: {}; choose a path in /dev/shm", path_.string(), std::strerror(errno));
  }
  board().switch_endpoint = switch_endpoint;
  board().first_rank = first_rank;
  board().cable_count = workers.size();
  for (size_t index = 0; index < workers.size(); ++index) board().cables[index].worker = workers[index];
  board().format = kCableFormat;
}

CableFile::CableFile(const std::filesystem::path& path, uint32_t rank)
    : path_(path),
      memory_(std::make_shared<Mapping>(open_cables(path), sizeof(CableBoard), PROT_READ | PROT_WRITE)) {
  if (!switch_is_running(memory_->descriptor())) {
    throw RunError("the switch that made {} has stopped; start it again", path.string());
  }
  const uint32_t cable = rank - board().first_rank;
  if (cable >= board().cable_count) {
    throw InputError("{} has cables for ranks {} to {}, and none for rank {}; raise switchml.local_workers",
                     path.string(), board().first_rank, board().first_rank + board().cable_count - 1, rank);
  }
  if (!lock_byte(memory_->descriptor(), cable + 1)) {
    throw InputError("another worker is rank {} on {}; give each its own rank", rank, path.string());
  }
}

CableFile::~CableFile() {
  if (removes_path_) ::unlink(path_.c_str());
}

void FrameRing::put(uint32_t count, std::span<const std::byte> frame) {
  static_assert(offsetof(Cell, frame) == sizeof(__m128i) - sizeof(int32_t));
  auto* to = reinterpret_cast<__m128i*>(&cell(count));
  _mm_stream_si128(to++,
                   _mm_set_epi32(load<int32_t>(frame.data()), 0, 0, static_cast<int32_t>(frame.size())));
  size_t at = sizeof(int32_t);
  for (; at + sizeof *to <= frame.size(); at += sizeof *to)
    _mm_stream_si128(to++, _mm_loadu_si128(reinterpret_cast<const __m128i*>(&frame[at])));
  if (at == frame.size()) return;
  __m128i last{};
  std::memcpy(&last, &frame[at], frame.size() - at);
  _mm_stream_si128(to, last);
}

void FrameRing::publish(uint32_t count) {
  _mm_sfence();
  written.store(count, std::memory_order_release);
}

}  // namespace wiremul::switchml
