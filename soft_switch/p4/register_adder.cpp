#include "soft_switch/p4/register_adder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "shared/base/prefetch.h"
#include "shared/contract/contract.h"
#include "shared/wire/register_frame.h"
#include "soft_switch/p4/add_terms.h"

namespace wiremul {
namespace {

class RegisterAdder final : public P4Program {
 public:
  explicit RegisterAdder(RegisterFile& file) : registers_(file.sums()) {}

  Frames take(size_t port, Frames frames, Egress& egress) override {
    std::array<rte_mbuf*, kMaxBurst> spent;
    size_t spent_count = 0;
    size_t others = 0;
    for (size_t index = 0; index < frames.size(); ++index) {
      rte_mbuf* frame = frames[index];
      prefetch_ahead(frames, index);
      if (index + 2 < frames.size()) prefetch_bytes(fresh_bytes_of(frames[index + 2]), kRegisterFrameBytes);
      if (!handle(port, frame, egress)) {
        frames[others++] = frame;
        continue;
      }
      if (spent_count == spent.size()) free_frames({spent.data(), std::exchange(spent_count, 0)});
      spent[spent_count++] = frame;
    }
    free_frames({spent.data(), spent_count});
    return frames.first(others);
  }

 private:
  // Whether the frame is this program's. A malformed one is, and does nothing.
  bool handle(size_t port, const rte_mbuf* frame, Egress& egress) {
    const std::byte* bytes = bytes_of(frame);
    const Mac destination = load_mac(bytes);
    if (!kOurDestinations.contains(destination) || !is_tagged(bytes) || stamp_of(bytes).type != Stamp{}.type)
      return false;
    if (batch_of(kFenceBase).contains(destination)) {
      if (rte_mbuf* echo = rte_pktmbuf_copy(frame, egress.pool(), 0, UINT32_MAX))
        egress.send(port, {&echo, 1});
      return true;
    }
    const uint32_t first = register_at(address_of(destination));
    if (first >= registers_.size()) return false;
    if (frame->data_len != kRegisterFrameBytes) return true;

    const uint32_t room = kSlotCounters - first % kSlotCounters;
    const uint32_t width = load<uint8_t>(bytes + kWidthOffset);
    const uint32_t shift = load<uint8_t>(bytes + kShiftOffset);
    const bool can_add =
        (width == kNarrowRun || width == kWideRun) && width <= room && shift <= 2 * kPayloadTermBits;
    if (operation_of(bytes) == RegisterOperation::add && can_add) {
      add_terms(bytes + kPayloadOffset, width, shift, &registers_[first]);
      ++registers_[first - first % kSlotCounters + kFrameCountRegister];
    } else if (operation_of(bytes) == RegisterOperation::read && kPayloadRegisters <= room) {
      const std::span asked = registers_.subspan(first, kPayloadRegisters);
      answer(port, frame, asked, egress);
      if (!keeps_registers(address_of(destination))) std::ranges::fill(asked, 0);
    }
    return true;
  }

  static void answer(size_t port, const rte_mbuf* request, std::span<const uint64_t> registers,
                     Egress& egress) {
    rte_mbuf* reply = rte_pktmbuf_copy(request, egress.pool(), 0, kPayloadOffset);
    if (!reply) return;
    set_operation(bytes_of(reply), RegisterOperation::reply);
    auto* payload = reinterpret_cast<std::byte*>(rte_pktmbuf_append(reply, registers.size_bytes()));
    for (const uint64_t value : registers) {
      store(payload, __builtin_bswap64(value));
      payload += sizeof value;
    }
    egress.send(port, {&reply, 1});
  }

  std::span<uint64_t> registers_;
};

}  // namespace

std::unique_ptr<P4Program> make_register_adder(RegisterFile& registers) {
  return std::make_unique<RegisterAdder>(registers);
}

}  // namespace wiremul
