// A Python function on arrays of NumPy, PyTorch, JAX or CuPy, as a subject.
#pragma once

#include "subjects/compile.h"

namespace lastbit {

// For TargetChoice. With no operands, the function's signature gives their number.
Strings python_question(const UserFunction& function, const Format& in, int operands);

// Throws InputError for any but -I and -D, which may be for a function that it is compared with.
void require_no_flags(const std::string& subject, const Strings& flags);

// What stands for its binary: the function's name, and a hash of its code and its framework's version.
std::string describe_python(const SubjectSource& source, Compiler& compiler, const Strings& flags);

kernels::SignatureShape python_signature(Target& target, const SubjectSource& source, const Format& in);

std::unique_ptr<Subject> load_python(Device& device, const CompiledSubject& compiled);

// An address as Python gives it, and a device as Python names it.
char* python_address(const std::string& text);
std::string python_device(const DeviceInfo& info);

}  // namespace lastbit
