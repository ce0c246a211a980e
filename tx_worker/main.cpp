#include "shared/dpdk/worker.h"
#include "tx_worker/tx_worker.h"

int main(int argc, char** argv) {
  return wiremul::worker_main(argc, argv, wiremul::StageKind::tx, wiremul::run_tx_worker);
}
