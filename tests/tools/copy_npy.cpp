// copy_npy IN OUT RUN: copies an array as int64 or float64 in C order, RUN elements at a time.
#include <algorithm>

#include "controller/checkpoint/npy.h"
#include "shared/base/error.h"

namespace {

template <class T>
void copy_array(const wiremul::NpyReader& array, const char* path, uint64_t run) {
  wiremul::NpyWriter<T> file(path, array.shape());
  for (uint64_t first = 0; first < array.size(); first += run) {
    std::vector<T> elements(std::min(run, array.size() - first));
    array.read(first, elements);
    file.write(elements);
  }
  file.commit();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw wiremul::InputError("usage: copy_npy IN OUT RUN");
  const wiremul::NpyReader array(argv[1]);
  (array.is_integer() ? copy_array<int64_t> : copy_array<double>)(array, argv[2], std::stoull(argv[3]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
