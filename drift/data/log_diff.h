// Compares the numbers in two logs, line by line, though one may have lines that the other lacks.
#pragma once

#include "drift/data/log_reader.h"

namespace lastbit::drift {

// Throws InputError.
Comparison compare_logs(const Path& a, const Path& b, const LogOptions& options);

}  // namespace lastbit::drift
