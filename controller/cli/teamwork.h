// What the commands that several ranks can share have in common.
#pragma once

#include "controller/cli/commands.h"
#include "controller/cli/inference.h"
#include "controller/ranks/team.h"

namespace wiremul {

// Null on one host. On ranks after the first, it silences the report.
std::unique_ptr<Team> join_team(std::string_view command, Report& report);

// These do nothing on one host. They refuse ranks whose work differs.
void agree_on_inference(Inference& inference, std::span<const int32_t> tokens);
void agree_on_matmul(const MatmulOptions& options);

}  // namespace wiremul
