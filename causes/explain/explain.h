// Says which evaluations of an expression give the values that were observed. Nothing is compiled or run.
#pragma once

#include <string>
#include <vector>

#include "reports/model/result.h"

namespace lastbit {

struct Question {
  std::string expression;
  Strings assignments;  // NAME=VALUE
  Strings observed;
  std::string type;  // Of the variables. If empty, f64 when any bit pattern needs it, else f32.
};

// One result for each observed value, in order. Throws InputError.
std::vector<Result> explain(const Question& question);

}  // namespace lastbit
