#include "tests/fuzz/use_tensors.h"

void wiremul::fuzz(std::span<const std::byte> input) { use_tensors(parse_gguf(input, "input")); }
