// Finds the pointers among a kernel's arguments.
#pragma once

#include <span>
#include <string>

#include "drift/recorder/allocations.h"

namespace lastbit::drift::recorder {

// As they lie in the kernel's constant bank. One of `values` and `extra` is null, as for cuLaunchKernel.
std::string arguments_of(std::span<const wire::Parameter> parameters, void** values, void** extra);

// Adds the allocations that they point to, and zeroes those pointers. Other pointers become strays.
void follow_arguments(Allocations& allocations, std::span<const wire::Parameter> parameters,
                      std::string& arguments, bool reaches_malloced_memory, Reach& reach);

}  // namespace lastbit::drift::recorder
