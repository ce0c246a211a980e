#pragma once

#include <span>

#include "soft_switch/p4/outbox.h"

namespace wiremul::switchml {

// A frame that came in, read from its start, and the ways to answer it.
struct Arrival {
  size_t port;
  std::span<const std::byte> rest;
  Egress& egress;
  Outbox& outbox;

  // Takes the next header, if the frame is long enough to have it.
  template <class Header>
  bool read(Header& header) {
    if (rest.size() < sizeof header) return false;
    header = load<Header>(rest.data());
    rest = rest.subspan(sizeof header);
    return true;
  }

  template <class... Parts>
  void post(size_t out_port, const Parts&... parts) const {
    outbox.post(egress, out_port, parts...);
  }
};

}  // namespace wiremul::switchml
