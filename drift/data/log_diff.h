// Compares the numbers in two logs, line by line, though one may have lines that the other lacks.
#pragma once

#include "drift/data/differences.h"
#include "drift/data/line_filter.h"
#include "support/files.h"

namespace lastbit::drift {

// Steps are counted in `format`. If it is null, they are in f32 where every differing number could have been
// printed from one, and otherwise in f64. Throws InputError.
Comparison compare_logs(const Path& a, const Path& b, const Format* format, const LineFilter& filter);

}  // namespace lastbit::drift
