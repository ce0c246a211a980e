#include "controller/checkpoint/npy.h"

#include "tests/fuzz/fuzz_target.h"

void wiremul::fuzz(std::span<const std::byte> input) {
  const NpyReader array(input, "input");
  std::vector<double> whole(array.size());
  array.read(0, whole);
  if (!array.is_integer()) return;
  const uint64_t first = array.size() / 3;
  std::vector<int64_t> middle(array.size() / 2);
  array.read(first, middle);
  for (size_t i = 0; i < middle.size(); ++i) must_hold(static_cast<double>(middle[i]) == whole[first + i]);
}
