// What a subject has promised, with the source of that promise.
#pragma once

#include <optional>
#include <string>

#include "probes/engine/probe.h"
#include "probes/kernels/errors.h"
#include "targets/target.h"

namespace lastbit {

// `max_ulp` is the user's own bound, and overrules any other. Without one, the user's function must round
// correctly.
Promise promise_of(const Probe& probe, const Backend& backend, std::optional<double> max_ulp);

// For a sweep that only measures.
Promise no_promise();

}  // namespace lastbit
