// `lastbit invariance`: whether a row's result depends on the batch that it is in.
#pragma once

#include "reports/model/result.h"
#include "targets/jobs.h"

namespace lastbit::drift {

struct InvarianceRequest {
  std::string function;  // FILE:FUNCTION
  std::string input;     // A file. With no shape either, the caller's interpreter holds the input.
  std::string shape;
  std::string type;
  std::string arrays;
};

// Throws InputError.
void check_invariance(const InvarianceRequest& request, const TargetChoice& target, std::uint64_t seed,
                      const Supervision& supervision, Report& report);

}  // namespace lastbit::drift
