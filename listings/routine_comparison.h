// Compares two builds of one routine.
#pragma once

#include "listings/code_causes.h"
#include "listings/compare.h"
#include "listings/named_routines.h"

namespace lastbit {

class RoutineComparison {
 public:
  RoutineComparison(const NamedRoutines& before, const NamedRoutines& after,
                    const ComparisonOptions& options);

  Result compare(const NamedRoutine& before, const NamedRoutine& after);
  bool are_same(const NamedRoutine& before, const NamedRoutine& after) {
    return exact_.of(before) == exact_.of(after);
  }

 private:
  struct Pair {
    Defined before;
    Defined after;
  };

  Build build_of(Defined defined);
  // Null for a function that is not listed by name.
  [[nodiscard]] const NamedRoutine* owner_of(Defined defined) const;
  bool is_same_but_for_callees(Pair pair);
  std::optional<Pair> changed_callee(Pair pair);
  [[nodiscard]] bool has_own_result(Pair pair) const;
  std::string reason_to_doubt(Pair pair);
  void explain(Result& result, Pair pair);
  void name_causes(Result& result, Pair pair, const Build& before, const Build& after);

  const ComparisonOptions& options_;
  std::set<std::string> variables_;  // That both have.
  ListingDigests exact_;
  ListingDigests certain_;
  ListingDigests unordered_;
  ListingDigests swapped_;
  ListingDigests split_;
  std::map<std::pair<flow::Program*, flow::DefinitionId>, const NamedRoutine*> owners_;
};

}  // namespace lastbit
