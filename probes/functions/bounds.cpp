#include "probes/functions/function_sweep.h"

#include <fmt/core.h>

namespace lastbit {

Promise no_promise() { return {{kernels::no_limit}, "none was given", "no --max-ulp was given"}; }

Promise promise_of(const Probe& probe, const Backend& backend, std::optional<double> max_ulp) {
  if (max_ulp) return {{{.ulps = *max_ulp}}, fmt::format("{} ULP (--max-ulp)", *max_ulp)};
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
