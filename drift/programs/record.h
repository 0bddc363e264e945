// `lastbit record`: one run of a program, kept in a file.
#pragma once

#include "reports/model/result.h"
#include "support/process.h"

namespace lastbit::drift {

void record(const Command& command, const Path& file, Report& report);

}  // namespace lastbit::drift
