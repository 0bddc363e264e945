#include "probes/functions/function_sweep.h"

namespace lastbit {

Promise no_promise() { return {{kernels::no_limit}, "none was given", "no --max-ulp was given"}; }

Promise promise_of(const Probe& probe, const Backend& backend, const ErrorBounds& bounds) {
  if (bounds.any()) return {{bounds.limit()}, bounds.text()};
  if (!probe.is_built_in()) return {{}, "correct rounding"};
  Promise usual =
      probe.rounds_correctly
          ? Promise{{}, "correct rounding (IEEE 754)"}
          : Promise{{kernels::only_special_values}, "none is documented", "its library documents no bound"};
  if (backend.published_bound == nullptr) return usual;
  return backend
      .published_bound(std::get<FunctionRule>(probe.specification), probe.subject, probe.rounds_correctly)
      .value_or(usual);
}

}  // namespace lastbit
