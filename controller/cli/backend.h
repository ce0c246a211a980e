#pragma once

#include <memory>

#include "controller/launch/network.h"

namespace wiremul {

// What a command needs of a Network. In `wiremul` it is one; only a test tool puts the host in its place.
class Backend : public JobRunner {
 public:
  virtual void observe(std::function<void(const AcceptedPart&)> observer) = 0;
  virtual void finish() = 0;
  virtual void watch() = 0;
  virtual uint64_t free_mbufs() const = 0;
  virtual Traffic traffic() const = 0;
  virtual std::string_view mode() const = 0;
  virtual int lanes() const = 0;
  virtual PipelineShape shape() const { return {}; }
};

using BackendFactory = std::function<std::unique_ptr<Backend>(const Config&, const NetworkOptions&)>;

}  // namespace wiremul
