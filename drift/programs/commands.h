// The commands that run the user's program.
#pragma once

#include "drift/programs/injector.h"
#include "reports/model/result.h"
#include "support/process.h"

namespace lastbit::drift {

// `lastbit record`: one run of a program, kept in a file. Or else a block of the calling Python's, which the
// command's words only name.
void record(const Command& command, bool is_of_caller, const Path& file, const RecordedRange& range,
            Report& report);

// `lastbit find-nan`: where the first NaN or infinity that matters is made. If there is one and it may, it
// runs the program again, to replay that launch.
void find_nan(const Command& command, const RecordedRange& range, bool may_run_again,
              const OnProgress& progress, Report& report);

// `lastbit repeat`: whether a program gives the same bits each time, and if not, which kernel is why.
struct RepeatRequest {
  Program program;
  std::optional<unsigned> runs;   // Without it there are five, or fewer if they are slow and differ.
  bool is_input_partial = false;  // The program's input is only the start of what the user has piped in.
  OnProgress progress;
};

void repeat(RepeatRequest request, Report& report);

}  // namespace lastbit::drift
