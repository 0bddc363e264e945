// Runs a kernel's work-groups, each from the state that the hardware would give its waves.
#pragma once

#include <string_view>

#include "targets/amdgpu/program.h"
#include "targets/device.h"

namespace lastbit::amdgpu {

// Throws Undecided if what it stores depends on the bits of an estimate. Any thread may call it.
void launch(const Program& program, const Function& kernel, Grid grid, std::string_view arguments,
            unsigned threads);

}  // namespace lastbit::amdgpu
