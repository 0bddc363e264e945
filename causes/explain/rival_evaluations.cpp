#include "causes/explain/parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"

namespace lastbit {
namespace {

constexpr proof::Prediction of_one_value{.observed = 1, .predicted = 1, .predicted_plainly = 0};

// The matches that are minimal: no other match departs from the source in only some of their ways.
std::vector<Evaluation> rivals_among(const std::vector<Evaluation>& matches) {
  std::vector<Evaluation> rivals;
  for (const Evaluation& match : matches) {
    if (std::ranges::none_of(rivals,
                             [&](const Evaluation& simpler) { return match.taken.includes(simpler.taken); }))
      rivals.push_back(match);
  }
  return rivals;
}

// "flush-to-zero and contraction, as in ftz(fma(a, b, c))"
std::string account_of(const Evaluation& evaluation) {
  Strings kinds;
  for (const Liberty liberty : evaluation.taken.list()) kinds.push_back(name_of(kind_of(liberty)));
  return fmt::format("{}, as in {}", join(kinds, " and "), evaluation.text());
}

// The departures from the source that all the rivals share, and an unknown cause if they differ in others.
std::vector<Cause> common_causes(const std::vector<Evaluation>& rivals) {
  std::vector<Cause> causes;
  for (const Liberty liberty : rivals.front().taken.list()) {
    if (std::ranges::all_of(rivals, [&](const Evaluation& rival) { return rival.taken.has(liberty); }))
      causes.push_back(cause_of(liberty, rivals.front(), of_one_value, Toolchain::unknown));
  }
  if (rivals.size() == 1) return causes;
  Strings accounts;
  for (const Evaluation& rival : rivals) accounts.push_back(account_of(rival));
  causes.push_back({.detail = "these inputs cannot tell several causes apart: " + join(accounts, "; or "),
                    .remedy = "run explain on a second result of the same code, with other inputs"});
  return causes;
}

}  // namespace

// Wider intermediates reproduce nearly any result that is more accurate than the plain one: an FMA is a
// product kept wider. Where they have one rival, the two are given side by side, since no input may ever part
// them.
std::vector<Cause> causes_among(const std::vector<Evaluation>& matches) {
  const std::vector<Evaluation> rivals = rivals_among(matches);
  const auto is_wider = [](const Evaluation& rival) { return rival.taken == Liberties{Liberty::wider}; };
  if (rivals.size() != 2 || std::ranges::none_of(rivals, is_wider)) return common_causes(rivals);
  std::vector<Cause> causes;
  for (const Evaluation& rival : rivals) {
    for (Cause cause : common_causes({rival})) {
      cause.detail += ". This is one of two explanations that give the same bits";
      causes.push_back(cause);
    }
  }
  return causes;
}

}  // namespace lastbit
