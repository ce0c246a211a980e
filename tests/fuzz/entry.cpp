#include <cstdint>

#include "shared/base/error.h"
#include "tests/fuzz/fuzz_target.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    wiremul::fuzz(std::as_bytes(std::span(data, size)));
  } catch (const wiremul::InputError& refusal) {
    wiremul::must_hold(*refusal.what() != '\0');
  }
  return 0;
}
