#pragma once

#include "controller/model/job_builder.h"
#include "controller/model/lookups.h"
#include "controller/model/rows.h"

namespace wiremul {

// Adds the feed-forward network's answer to `inputs` into `hidden`. Only the experts that a router chooses
// for a token are sent.
void add_feed_forward(JobBuilder& jobs, const FeedForward& network, Lookup lookup, const Rows& inputs,
                      Rows& hidden);

// The same for one expert whose weights are the mean of all. The mean is never formed, since that would be
// the host adding: each sum has the terms of every expert.
void add_averaged_feed_forward(JobBuilder& jobs, const FeedForward& network, Lookup lookup, Rows inputs,
                               Rows& hidden);

}  // namespace wiremul
