// Compares two arrays a piece at a time.
#pragma once

#include "drift/data/arrays.h"
#include "drift/data/differences.h"

namespace lastbit::drift {

// Why their elements cannot be paired, as "their types differ: f32 and f64"; empty if they can.
std::string mismatch_between(const Array& a, const Array& b);

// They must match. Throws InputError naming a file that is damaged.
Comparison compare_arrays(const Array& a, const Array& b);

}  // namespace lastbit::drift
