// The exit status that a report stands for.
#pragma once

#include <cstdint>

#include "reports/model/result.h"

namespace lastbit::cli {

enum class ExitStatus : std::uint8_t { success, failed, bad_input, undecided };

// From its verdicts or, if it has a baseline, from its changes.
ExitStatus status_of(const Report& report);

}  // namespace lastbit::cli
