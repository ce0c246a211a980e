// Ethernet cables between a switch and the workers on its machine, as rings of frames in one shared file.
//
// The switch creates the file and locks its byte 0. The worker on cable k locks byte k + 1. The kernel
// drops a dead process's lock, and the next worker carries on from where the rings stand.
#pragma once

#include <atomic>
#include <filesystem>
#include <span>

#include "shared/base/mapping.h"
#include "shared/contract/doorbell.h"
#include "shared/switchml/packet.h"

namespace wiremul::switchml {

// Waking a sleeper costs more than a window takes, so either end first yields its CPU for this long.
inline constexpr std::chrono::microseconds kYieldBeforeSleep{100};

// One writer and one reader. A frame that finds it full is lost.
struct FrameRing {
  static constexpr uint32_t kCells = 512;

  struct alignas(64) Cell {
    uint32_t length;
    std::array<std::byte, 8> gap;  // So that a packet's entries start a cache line.
    std::array<std::byte, sizeof(UdpHeaders) + data_bytes(kManyEntries)> frame;

    std::span<const std::byte> bytes() const {
      return {frame.data(), std::min<size_t>(length, frame.size())};
    }
  };
  static_assert(sizeof(Cell) == 17 * 64);

  Cell& cell(uint32_t count) { return cells[count % kCells]; }
  // Fills a cell, past the caches: taking its lines back from a reader on another die costs twice as much.
  // The frame has at least an Ethernet header, and fits.
  void put(uint32_t count, std::span<const std::byte> frame);
  // Shows the reader the cells before `count`.
  void publish(uint32_t count);

  alignas(64) std::atomic<uint32_t> written;
  alignas(64) std::atomic<uint32_t> read;
  std::array<Cell, kCells> cells;
};

struct SharedCable {
  Endpoint worker;
  Doorbell worker_bell;
  FrameRing to_switch;
  FrameRing to_worker;
};

struct CableBoard {
  std::array<char, 16> format;
  Endpoint switch_endpoint;
  uint32_t first_rank;  // Of the worker on cable 0.
  uint32_t cable_count;
  Doorbell switch_bell;
  std::array<SharedCable, kMaxWorkers> cables;  // Those past the count are never touched.
};

class CableFile {
 public:
  // The switch's end. With an empty path the file has no name, and nothing is ever left behind.
  CableFile(const std::filesystem::path& path, Endpoint switch_endpoint, uint32_t first_rank,
            std::span<const Endpoint> workers);
  // A worker's end.
  CableFile(const std::filesystem::path& path, uint32_t rank);
  CableFile(const CableFile&) = delete;
  CableFile& operator=(const CableFile&) = delete;
  ~CableFile();

  CableBoard& board() { return *reinterpret_cast<CableBoard*>(memory_->bytes().data()); }
  // By which other processes of this user open it.
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool removes_path_ = false;
  std::shared_ptr<Mapping> memory_;
};

}  // namespace wiremul::switchml
