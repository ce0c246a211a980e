// Averages a vector over several processes. With the library installed:
//
//   c++ -std=c++20 allreduce.cpp $(pkg-config --cflags --libs wiremul-allreduce) -o average
//   wiremul-switch --config switchml.toml &
//   ./average /dev/shm/switchml 0 2 & ./average /dev/shm/switchml 1 2
#include <wiremul/allreduce.h>

#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::fputs("usage: average SWITCH_IP|SHARED_MEMORY RANK WORKERS\n", stderr);
    return 2;
  }
  wiremul::allreduce::Options options{.rank = std::stoi(argv[2]), .workers = std::stoi(argv[3])};
  const std::string where = argv[1];
  (where.find('/') == std::string::npos ? options.switch_ip : options.shared_memory) = where;
  wiremul::allreduce::Worker worker(options);

  std::vector<float> gradient(1'000'000, static_cast<float>(options.rank));
  worker.sum(gradient);
  std::printf("rank %d: the mean is %g\n", options.rank, gradient.back() / options.workers);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "average: %s\n", error.what());
  return 1;
}
