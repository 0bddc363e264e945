#include "listings/compare.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/routine_comparison.h"

namespace lastbit {
namespace {

using Routines = std::vector<const NamedRoutine*>;

std::string some_names(const Routines& routines) {
  constexpr std::size_t most_named = 4;
  Strings names;
  for (std::size_t i = 0; i < std::min(routines.size(), most_named); ++i) names.push_back(routines[i]->name);
  if (routines.size() > most_named) names.push_back(fmt::format("{} more", routines.size() - most_named));
  return join(names, ", ");
}

class Pairing {
 public:
  Pairing(const Listing& before, const Listing& after, const ComparisonOptions& options)
      : before_(by_name(before)),
        after_(by_name(after)),
        options_(options),
        comparison_(before_, after_, options) {}

  std::vector<Result> run() {
    Routines gone = only_in(before_, after_);
    Routines added = only_in(after_, before_);
    for (const auto& [name, routine] : after_) {
      const auto old = before_.find(name);
      if (counts(routine) && old != before_.end() && counts(old->second)) compare(old->second, routine);
    }
    drop_those_called(gone, compared_before_);
    drop_those_called(added, compared_after_);
    pair_up(gone, added,
            [&](const NamedRoutine& a, const NamedRoutine& b) { return comparison_.are_same(a, b); });
    report_unpaired(gone, added);
    return std::move(results_);
  }

 private:
  [[nodiscard]] bool counts(const NamedRoutine& routine) const {
    return !routine.definitions.empty() &&
           (routine.role == Routine::Role::start_up || !options_.wanted || options_.wanted(routine.name));
  }

  [[nodiscard]] Routines only_in(const NamedRoutines& own, const NamedRoutines& other) const {
    Routines routines;
    for (const auto& [name, routine] : own) {
      const bool is_shared = other.contains(name) && counts(other.at(name));
      if (counts(routine) && !is_shared && routine.role != Routine::Role::start_up)
        routines.push_back(&routine);
    }
    return routines;
  }

  void compare(const NamedRoutine& before, const NamedRoutine& after) {
    Result result = comparison_.compare(before, after);
    compared_before_.insert(compared_before_.end(), before.definitions.begin(), before.definitions.end());
    compared_after_.insert(compared_after_.end(), after.definitions.begin(), after.definitions.end());
    if (after.role != Routine::Role::start_up) {
      ++functions_compared_;
    } else if (result.verdict == Verdict::pass) {
      return;
    }
    if (before.name != after.name)
      result.summary += fmt::format(" The first build calls it {}.", before.name);
    results_.push_back(std::move(result));
  }

  // Drops the routines that were already compared as part of their callers.
  static void drop_those_called(Routines& routines, const std::vector<Defined>& callers) {
    if (routines.empty()) return;
    std::set<const flow::Definition*> reached;
    for (const Defined& own : reached_from(callers)) reached.insert(&own.definition());
    std::erase_if(routines, [&](const NamedRoutine* routine) {
      return std::ranges::all_of(routine->definitions,
                                 [&](Defined own) { return reached.contains(&own.definition()); });
    });
  }

  template <class Test>
  void pair_up(Routines& gone, Routines& added, Test belong_together) {
    std::erase_if(added, [&](const NamedRoutine* routine) {
      const auto old = std::ranges::find_if(
          gone, [&](const NamedRoutine* own) { return belong_together(*own, *routine); });
      if (old == gone.end()) return false;
      compare(**old, *routine);
      gone.erase(old);
      return true;
    });
  }

  // A function that is only added or only removed changes no other. One of each may be one function, renamed
  // and changed.
  void report_unpaired(const Routines& gone, const Routines& added) {
    Strings parts;
    if (!gone.empty()) parts.push_back("only the first build has " + some_names(gone));
    if (!added.empty()) parts.push_back("only the second build has " + some_names(added));
    if (parts.size() < 2 && functions_compared_ != 0) {
      if (!parts.empty() && options_.notes != nullptr)
        options_.notes->push_back("Not compared, and not called by what was: " + parts.front() + ".");
      return;
    }
    const char* problem = functions_compared_ == 0
                              ? "the builds have no function in common"
                              : "some functions have no counterpart, and may have been renamed and changed";
    parts.insert(parts.begin(), problem);
    results_.push_back({.id = "inspect",
                        .evidence = Evidence::read_from_code,
                        .verdict = Verdict::inconclusive,
                        .summary = "Not decided: " + join(parts, "; ") + "."});
  }

  NamedRoutines before_;
  NamedRoutines after_;
  const ComparisonOptions& options_;
  RoutineComparison comparison_;
  std::vector<Defined> compared_before_;
  std::vector<Defined> compared_after_;
  std::size_t functions_compared_ = 0;
  std::vector<Result> results_;
};

}  // namespace

std::vector<Result> compare_listings(const Listing& before, const Listing& after,
                                     const ComparisonOptions& options) {
  return Pairing(before, after, options).run();
}

}  // namespace lastbit
