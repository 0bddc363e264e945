// Which of a program's settings end its variation.
#include <cmath>

#include "causes/steps.h"

namespace lastbit {
namespace {

// Runs stop at the first that differs, so a program that does vary seldom needs them all.
constexpr unsigned chances_to_vary = 12;

Conditions without_setting(Conditions conditions, const Setting& setting) {
  std::erase(conditions.settings, setting.name);
  return conditions;
}

// A program that varies only now and then may agree by chance. It must vary a second time without each
// setting, and then agree for so many runs that chance would do that once in fifty tries at most.
bool holds_up(Search& search, const Conditions& steady,
              const std::vector<std::pair<const Setting*, Observation>>& needed) {
  const unsigned runs = search.trace.plain.runs;
  double rate = 1;
  for (const auto& [setting, first] : needed) {
    const std::optional<Observation> again =
        search.attempt(without_setting(steady, *setting), std::max(2 * runs, chances_to_vary));
    if (!again || !again->varies()) return false;
    rate = std::min(rate, 2.0 / (first.runs + again->runs - 1));
  }
  const auto wanted = static_cast<unsigned>(std::ceil(std::log(0.02) / std::log(1 - rate)));
  const std::optional<Observation> seen =
      search.attempt(steady, std::max({std::max(wanted, runs) - runs + 1, runs * runs / 2, 3U}));
  return seen && !seen->varies();
}

}  // namespace

// All are tried together, as there may be two causes. Then each is left out in turn, the last against the
// program as it was: variation that has stopped by itself, as after a cache is warm, confirms nothing. If all
// the others made no difference, that one gets more chances, as a few runs often agree by luck.
void apply_settings(Search& search) {
  if (search.can.settings.empty() || !search.left.varies()) return;
  const unsigned runs = search.trace.plain.runs;
  Conditions steady = search.steady;
  for (const Setting& setting : search.can.settings) steady.settings.push_back(setting.name);
  const std::optional<Observation> seen = search.attempt(steady, runs);
  if (!seen) return;
  if (seen->varies())
    return search.trace.ruled_out.push_back(
        {join(steady.settings, " and "), search.left.distinct - 1, seen->distinct - 1});
  const auto places_of = [&](const Setting& setting) {
    return search.experiment.places(setting.kind, {.settings = {setting.name}}).value_or(Strings{});
  };
  const bool is_settled = search.can.varies_surely && search.can.settings.size() == 1;
  std::vector<std::pair<const Setting*, Observation>> needed;
  for (const Setting& setting : search.can.settings) {
    const Conditions fewer = without_setting(steady, setting);
    std::optional<Observation> without = is_settled ? search.left : seen;
    if (!is_settled && !(setting.acts_at_places && places_of(setting).empty()))
      without = search.attempt(
          fewer, needed.empty() && fewer.settings == search.steady.settings && !search.can.varies_surely
                     ? std::max(runs, chances_to_vary)
                     : runs);
    if (without && without->varies()) needed.emplace_back(&setting, *without);
    if (without && !without->varies()) steady = fewer;
  }
  if (needed.empty() || (!is_settled && !holds_up(search, steady, needed))) return;
  for (const auto& [setting, without] : needed) {
    Cause& cause =
        search
            .add({{.kind = setting->kind}}, proof::Intervention{setting->name, without.distinct - 1, 0},
                 setting->detail, places_of(*setting))
            .cause;
    cause.count.reset();
    cause.remedy = setting->remedy;
  }
  search.steady = steady;
  search.left = *seen;
}

}  // namespace lastbit
