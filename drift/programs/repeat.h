// `lastbit repeat`: whether a program gives the same bits each time, and if not, which kernel is why.
#pragma once

#include "drift/programs/program.h"

namespace lastbit::drift {

struct RepeatRequest {
  Program program;
  unsigned runs = 5;
  bool is_input_partial = false;  // The program's input is only the start of what the user has piped in.
  Progress progress;
};

void repeat(RepeatRequest request, Report& report);

}  // namespace lastbit::drift
