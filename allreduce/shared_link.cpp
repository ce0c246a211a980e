// A cable to a soft switch on this machine. Frames are read where they lie in its ring.
#include <thread>

#include "allreduce/link.h"
#include "shared/base/clock.h"
#include "shared/base/error.h"
#include "shared/switchml/cable_file.h"

namespace wiremul::allreduce {
namespace {

using switchml::FrameRing;
using switchml::UdpHeaders;

class SharedLink final : public Link {
 public:
  explicit SharedLink(const Options& options)
      : file_(options.shared_memory, options.rank),
        board_(file_.board()),
        cable_(board_.cables[options.rank - board_.first_rank]),
        own_(cable_.worker),
        port_(options.port),
        written_(cable_.to_switch.written),
        full_(written_),
        read_(cable_.to_worker.written) {
    cable_.to_worker.read = read_;
  }

  std::byte* prepare(uint16_t switch_port, size_t bytes) override {
    put_prepared();
    if (headers_.udp.destination != switch_port || headers_.udp.length != sizeof headers_.udp + bytes) {
      headers_ = UdpHeaders::between(own_, port_, board_.switch_endpoint, switch_port, bytes);
    }
    prepared_.length = sizeof headers_ + bytes;
    store(prepared_.frame.data(), headers_);
    return prepared_.frame.data() + sizeof headers_;
  }

  void flush() override {
    put_prepared();
    if (cable_.to_switch.written.load(std::memory_order_relaxed) == written_) return;
    cable_.to_switch.publish(written_);
    board_.switch_bell.ring();
  }

  std::span<const Datagram> receive() override {
    FrameRing& ring = cable_.to_worker;
    ring.read.store(read_, std::memory_order_release);
    const uint32_t written = ring.written.load(std::memory_order_acquire);
    size_t kept = 0;
    while (read_ != written && kept < received_.size()) {
      const std::span<const std::byte> frame = ring.cell(read_++).bytes();
      const auto headers = load<UdpHeaders>(frame.data());
      if (frame.size() >= sizeof headers && headers.carries(switchml::kUdpProtocol) &&
          headers.receiver() == own_ && headers.ip.source == board_.switch_endpoint.ip) {
        received_[kept++] = {static_cast<uint16_t>(headers.udp.source), frame.subspan(sizeof headers)};
      }
    }
    return std::span(received_).first(kept);
  }

  void wait(std::chrono::nanoseconds longest) override {
    const auto start = Clock::now();
    while (!has_frames() && Clock::now() - start < switchml::kYieldBeforeSleep) std::this_thread::yield();
    cable_.worker_bell.arm();
    if (!has_frames()) cable_.worker_bell.wait(longest);
    cable_.worker_bell.disarm();
  }

 private:
  // With the ring full, the frame is lost.
  void put_prepared() {
    if (prepared_.length == 0) return;
    FrameRing& ring = cable_.to_switch;
    if (written_ == full_) full_ = ring.read.load(std::memory_order_acquire) + FrameRing::kCells;
    if (written_ != full_) ring.put(written_++, prepared_.bytes());
    prepared_.length = 0;
  }

  bool has_frames() const { return cable_.to_worker.written.load(std::memory_order_relaxed) != read_; }

  switchml::CableFile file_;
  switchml::CableBoard& board_;
  switchml::SharedCable& cable_;
  switchml::Endpoint own_;
  uint16_t port_;
  uint32_t written_;
  uint32_t full_;
  uint32_t read_;
  UdpHeaders headers_{};
  FrameRing::Cell prepared_{};
  std::array<Datagram, 32> received_{};
};

}  // namespace

std::unique_ptr<Link> open_shared_link(const Options& options) {
  constexpr int kWidestWindow = FrameRing::kCells / 2;
  if (options.window > kWidestWindow) {
    throw InputError("a window of {} packets does not fit shared memory; use {} or fewer", options.window,
                     kWidestWindow);
  }
  return std::make_unique<SharedLink>(options);
}

}  // namespace wiremul::allreduce
