#include "rx_counter/rx_counter.h"
#include "shared/dpdk/worker.h"

int main(int argc, char** argv) {
  return wiremul::worker_main(argc, argv, wiremul::StageKind::rx, wiremul::run_rx_counter);
}
