// A Python function on arrays of NumPy, PyTorch, JAX or CuPy, as a subject.
#pragma once

#include "subjects/compile.h"

namespace lastbit {

// For TargetChoice. With no operands, the function's signature gives their number.
Strings python_question(const UserFunction& function, const Format& in, int operands);

// What stands for its binary: the function's name, and a hash of its code and its framework's version.
std::string describe_python(const SubjectSource& source, Compiler& compiler, const Strings& flags);

kernels::SignatureShape python_signature(Target& target, const SubjectSource& source, const Format& in);

std::unique_ptr<Subject> load_python(Device& device, const CompiledSubject& compiled);

}  // namespace lastbit
