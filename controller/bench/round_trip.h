#pragma once

#include "controller/scheduler/job.h"

namespace wiremul {

// The median seconds from handing a 4x4 product to a warm pipeline to having its checked sums.
double measure_round_trip(JobRunner& network, double seconds);

}  // namespace wiremul
