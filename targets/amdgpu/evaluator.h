// The amdgpu back end: a device that evaluates AMD's machine code on the host, a wave at a time. It shares no
// code with semantics/, against which its results are checked.
#pragma once

#include <memory>

#include "listings/amdgpu/architecture.h"

#include "targets/device.h"

namespace lastbit::amdgpu {

// Throws Unavailable if LLVM is missing.
std::unique_ptr<Device> open_evaluator(const Architecture& architecture, unsigned threads);

}  // namespace lastbit::amdgpu
