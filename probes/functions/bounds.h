// What a subject has promised, with the source of that promise.
#pragma once

#include <optional>
#include <string>

#include "probes/engine/probe.h"
#include "probes/kernels/errors.h"
#include "targets/target.h"

namespace lastbit {

struct Promise {
  kernels::Bound bound;
  std::string text;       // "2 steps (CUDA C++ Programming Guide, ...)"
  std::string open_text;  // Why an error outside any bound is allowed.
};

// `max_ulp` is the user's own bound, and overrules any other. Without one, the user's function must round
// correctly.
Promise promise_of(const Probe& probe, TargetKind target, std::optional<double> max_ulp);

// For a sweep that only measures.
Promise no_promise();

}  // namespace lastbit
