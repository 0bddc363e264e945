// Which of a program's settings end its variation.
#include "causes/steps.h"

namespace lastbit {

// All are tried together, as there may be two causes. Then each is left out in turn, the last against the
// program as it was: variation that has stopped by itself, as after a cache is warm, confirms nothing.
void apply_settings(Search& search) {
  if (search.can.settings.empty() || !search.left.varies()) return;
  const unsigned runs = search.trace.plain.runs;
  Conditions steady = search.steady;
  for (const Setting& setting : search.can.settings) steady.settings.push_back(setting.name);
  std::optional<Observation> seen = search.attempt(steady, runs);
  if (!seen) return;
  if (seen->varies())
    return search.trace.ruled_out.push_back(
        {join(steady.settings, " and "), search.left.distinct - 1, seen->distinct - 1});
  const std::size_t known = search.trace.findings.size();
  bool is_in_doubt = false;
  for (const Setting& setting : search.can.settings) {
    Conditions fewer = steady;
    std::erase(fewer.settings, setting.name);
    const std::optional<Observation> without = search.attempt(fewer, runs);
    if (without && !without->varies()) {
      steady = fewer;
    } else if (without) {
      is_in_doubt = is_in_doubt || steady.settings.size() < search.can.settings.size();
      const Strings places =
          search.experiment.places(setting.kind, {.settings = {setting.name}}).value_or(Strings{});
      Cause& cause =
          search
              .add({{.kind = setting.kind}}, proof::Intervention{setting.name, without->distinct - 1, 0},
                   setting.detail, places)
              .cause;
      cause.count.reset();
      cause.remedy = setting.remedy;
    }
  }
  // Runs may have agreed by chance without a setting that matters, and then the next one took the blame.
  if (is_in_doubt) {
    seen = search.attempt(steady, runs);
    if (!seen || seen->varies()) return search.trace.findings.resize(known);
  }
  search.steady = steady;
  search.left = *seen;
}

}  // namespace lastbit
