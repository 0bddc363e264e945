#include "causes/search.h"

#include "causes/remedies.h"
#include "causes/steps.h"

namespace lastbit {

Trace find_causes(Experiment& experiment, const Observation& plain, const Strings& flags,
                  const Strings& added_flags) {
  Search search{experiment,  experiment.interventions(),   flags,
                added_flags, {joined(flags, added_flags)}, plain,
                {plain}};
  const std::optional<Strings> atomics = experiment.places(CauseKind::atomic_order, search.steady);
  search.has_read_code = atomics.has_value();
  search.trace.atomics = atomics.value_or(Strings{});
  for (const auto step : {reuse_analysis, fix_order, watch_accesses, apply_settings, examine_kernel,
                          pin_compiler, remove_rounding})
    step(search);
  if (search.left.varies()) return search.trace;

  // What follows compares single runs, so it needs one under exactly these conditions.
  const bool needs_single_run = !search.can.fills.empty() && search.left.runs > 1;
  search.trace.settled = needs_single_run ? experiment.observe(search.steady, 1) : search.left;
  for (const auto step : {fill_memory, change_shape, remove_added_flags}) step(search);
  search.trace.steady = search.steady;
  return search.trace;
}

void locate(Cause& cause, const Strings& places) {
  if (!places.empty()) cause.location = places.front();
  if (places.size() < 2) return;
  cause.other_locations = {places.begin() + 1, places.end()};
  cause.detail += ". It could also be at " + join(cause.other_locations, ", ");
}

std::optional<Observation> Search::attempt(const Conditions& conditions, unsigned runs) {
  try {
    return experiment.observe(conditions, runs);
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Undecided&) {
    return std::nullopt;
  }
}

Finding Search::between(const Observation& expected, const Observation& got, CauseKind kind) const {
  return {{.kind = kind}, experiment.compare(expected, got), expected, got};
}

Finding& Search::add(Finding finding, Proof proof, std::string detail, const Strings& at) {
  Cause& cause = finding.cause;
  cause.proof = std::move(proof);
  cause.count = finding.positions.size();
  cause.detail = std::move(detail);
  cause.remedy = remedy_for(cause.kind, can.is_library ? Toolchain::library : toolchain_of(can.compiler));
  locate(cause, at);
  return trace.findings.emplace_back(std::move(finding));
}

}  // namespace lastbit
