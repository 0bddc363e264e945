// Why two commits give different output: the kernel or function, the line, and the cause.
#pragma once

#include "drift/bisect/builder.h"

namespace lastbit::drift {

// Never empty. The first result is the best explanation. Adds warnings and targets to the report.
std::vector<Result> causes_between(const Builder& builder, const std::string& before,
                                   const std::string& after, bool is_in_numbers, Report& report);

}  // namespace lastbit::drift
