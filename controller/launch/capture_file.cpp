#include "controller/launch/capture_file.h"

#include <pcap/pcap.h>

#include <cstring>

#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr uint64_t kMostCapturedFrames = 1'000'000;

}  // namespace

CaptureFile::CaptureFile(const std::filesystem::path& path, uint64_t frames, Capture& capture,
                         JobMemory& memory)
    : file_(path), capture_(capture) {
  if (frames == 0 || frames > kMostCapturedFrames) {
    throw InputError("a capture holds 1 to {} frames; change --pcap-frames", kMostCapturedFrames);
  }
  records_ = Mapping::of_zeros(frames * sizeof(Capture::Record));
  capture.records = memory.share(records_);
  capture.capacity = frames;
}

void CaptureFile::save() {
  const Handle<pcap_t, pcap_close> format(
      pcap_open_dead_with_tstamp_precision(DLT_EN10MB, UINT16_MAX, PCAP_TSTAMP_PRECISION_NANO));
  const Handle<pcap_dumper_t, pcap_dump_close> dumper(
      pcap_dump_fopen(format.get(), ::fdopen(::dup(file_.descriptor()), "wb")));
  const std::span records(reinterpret_cast<const Capture::Record*>(records_->bytes().data()),
                          std::min<uint64_t>(capture_.claimed, capture_.capacity));
  for (const Capture::Record& record : records) {
    const pcap_pkthdr header{
        {record.unix_ns / std::nano::den, record.unix_ns % std::nano::den}, record.length, record.length};
    pcap_dump(reinterpret_cast<u_char*>(dumper.get()), &header,
              reinterpret_cast<const u_char*>(record.bytes.data()));
  }
  if (pcap_dump_flush(dumper.get()) != 0)
    throw RunError("cannot write the capture: {}", std::strerror(errno));
  file_.commit();
}

}  // namespace wiremul
