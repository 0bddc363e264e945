// The ways in which a request can go wrong. Each message says what was wrong and what to do next.
#pragma once

#include <stdexcept>

namespace lastbit {

// The user's arguments or files are at fault.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This machine lacks something that the request needs.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A model cannot say what the hardware would compute. The message completes "Not decided: ".
struct Undecided : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Code on a device trapped or threw. The device is unusable until the process ends.
struct DeviceFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace lastbit
