// Each run of `repeat` needs the same standard input.
#pragma once

#include "api/api.h"

namespace lastbit::cli {

void take_redirected_input(api::Repeat& request);

}  // namespace lastbit::cli
