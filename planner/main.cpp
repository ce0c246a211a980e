#include "planner/planner.h"
#include "shared/dpdk/worker.h"

int main(int argc, char** argv) {
  return wiremul::worker_main(argc, argv, wiremul::StageKind::planner, wiremul::run_planner);
}
