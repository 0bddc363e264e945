// How lastbit calls on Python. The interpreter loads lastbit as a library and answers its questions, in the
// caller's own process or in a worker. python/lastbit/_answers.py lists the questions.
#pragma once

#include <functional>

#include "support/errors.h"
#include "support/process.h"

namespace lastbit {

enum class PythonUse : std::uint8_t {
  none,
  in_worker,
  in_caller,  // For what only the caller's interpreter holds. Such work cannot be stopped from outside.
};

// Set in a process whose interpreter has loaded lastbit.
inline std::function<Strings(const Strings&)> python_link;

inline PythonUse nearest_python() { return python_link ? PythonUse::in_caller : PythonUse::in_worker; }

// Any thread may ask. Throws InputError, Unavailable, Interrupted, or Raised if the user's code raised.
Strings ask_python(const Strings& question);

// Starts $LASTBIT_PYTHON, else python3, as a worker. Throws Unavailable.
Command python_worker();

}  // namespace lastbit
