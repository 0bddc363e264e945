#include "compiler_checks/flag_matrix.h"

#include <algorithm>
#include "probes/engine/family.h"

namespace lastbit {
namespace {

// Only a worker may open the target, and so learn whose flags it takes.
Strings flag_set_names(const TargetChoice& choice, const SweepOptions& options) {
  Strings names{"default"};
  try {
    const auto ask = [](const TargetChoice& own) {
      return std::to_string(static_cast<int>(open_target(own).compiler->family()));
    };
    const auto family = static_cast<CompilerFamily>(std::stoi(answer_of_worker({ask, choice})));
    for (const FlagSet& set : options.flag_sets.resolve(family)) append_once(names, set.name);
  } catch (const Unavailable&) {
    return {"default"};  // Its sweep says why.
  }
  return names;
}

}  // namespace

void run_flag_costs(const TargetChoice& choice, const Selection& selection, SweepOptions options,
                    Report& report) {
  if (!std::ranges::all_of(selection.probes, [](const Probe& probe) {
        return family_of(probe.specification).measures_error();
      }))
    throw InputError(
        "flags --as takes arithmetic or a math function, such as exp.f32; for the rest, use --flag-set with "
        "sweep or check");
  options.brief = true;
  options.only_measures = !options.bounds.any();
  for (const std::string& name : flag_set_names(choice, options)) {
    options.flag_sets.names = {name};
    try {
      sweep(choice, {{selection}}, options, report);
    } catch (const InputError& error) {
      if (name == "default") throw;
      report.results.push_back(
          {.id = selection.name,
           .verdict = Verdict::unavailable,
           .summary = "Not run: it does not build with these flags: " + first_error(error.what()),
           .flag_set = name});
    }
  }
}

}  // namespace lastbit
