// What C++, CUDA, PyTorch, JAX, NumPy, Triton and Julia call types and functions.
#pragma once

#include <string>

#include "semantics/format.h"
#include "semantics/operations.h"

namespace lastbit {

// "exp" for "torch.exp" or "cuda::std::exp". Anything else stays as it is.
std::string without_library(std::string_view name);
// Whether the text has a spelling that only Python has. Its literals then take the type of the array beside
// them.
bool is_python(std::string_view expression);

// Null if it names no type.
const Format* type_named(std::string_view name);
// The name among the functions of C, or those below, for a function as it is written.
std::string usual_function_name(std::string_view written);

// The expression for a constant such as pi or M_LN2; empty if it is none.
std::string_view constant_named(std::string_view name);

// Comparisons, which give 0 or 1, `where`, and the minimum and maximum that pass a NaN on. No sweep has
// these.
std::span<const Function> choosing_functions();

}  // namespace lastbit
