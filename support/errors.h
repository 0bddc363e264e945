// The ways in which a request can go wrong. Each message says what was wrong and what to do next.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <vector>

namespace lastbit {

// Its message is a string, or a format and its arguments.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
  template <class First, class... More>
  Error(fmt::format_string<First, More...> format, First&& first, More&&... more)
      : std::runtime_error(fmt::format(format, std::forward<First>(first), std::forward<More>(more)...)) {}
};

// The user's arguments or files are at fault.
struct InputError : Error {
  using Error::Error;
};

// This machine lacks something that the request needs.
struct Unavailable : Error {
  using Error::Error;
};

// The device's memory is used up.
struct NoRoom : Unavailable {
  using Unavailable::Unavailable;
};

// A model cannot say what the hardware would compute. The message completes "Not decided: ".
struct Undecided : Error {
  using Error::Error;
};

// The user's Python function raised. The message completes "It raised ".
struct Raised : Error {
  using Error::Error;
  std::vector<std::string> inputs;  // The bits of operands that are enough for that, if any are.
  std::string inputs_text;
};

// Code on a device trapped or threw. The device is unusable until the process ends.
struct DeviceFault : Error {
  using Error::Error;
};

}  // namespace lastbit
