#include "shared/dpdk/recorder.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "shared/contract/regions.h"
#include "shared/wire/frame.h"

namespace wiremul {

Recorder::Recorder(Contract& contract) : capture_(contract.capture) {
  if (capture_.capacity == 0) return;
  FileDescriptor file(::open(path_of_region(contract, capture_.records.region).c_str(), O_RDWR | O_CLOEXEC));
  records_ = std::make_unique<Mapping>(std::move(file), capture_.capacity * sizeof(Capture::Record),
                                       PROT_READ | PROT_WRITE);
}

void Recorder::copy(Frames frames) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  for (const rte_mbuf* frame : frames) {
    if (!does_work(bytes_of(frame))) continue;
    const uint64_t index = capture_.claimed.fetch_add(1);
    if (index >= capture_.capacity) return records_.reset();
    auto& record = reinterpret_cast<Capture::Record*>(records_->bytes().data())[index];
    record.unix_ns = now.count();
    record.length = std::min<uint32_t>(frame->data_len, record.bytes.size());
    std::memcpy(record.bytes.data(), bytes_of(frame), record.length);
  }
}

}  // namespace wiremul
