// What to do about a routine's causes, and what each remedy costs in time.
#pragma once

#include "causes/search.h"
#include "sparse/running/routine_experiment.h"

namespace lastbit::sparse {

// What is known of the routines that could stand in for others on one problem, by id.
struct Substitutes {
  struct Times {
    double run = 0;
    double setup = 0;
  };
  Memo<std::string, bool> is_steady;
  Memo<std::string, Times> times;
};

class Remedies {
 public:
  // The arguments must outlive it.
  Remedies(RoutineExperiment& trial, const Routine& routine, Substitutes& substitutes, unsigned runs)
      : trial_(trial), routine_(routine), substitutes_(substitutes), runs_(runs) {}

  // The findings are those of the result's first causes. Another routine is timed for one flag set only.
  void add(Result& result, const std::vector<Finding>& findings, bool is_first_set);
  // Takes all the times at once, with the device to itself.
  std::vector<Cost> costs();

 private:
  struct Untimed {
    Cost cost;
    Conditions with;
    std::optional<Conditions> without;  // Unless the remedy is another routine.
  };

  // Empty if there is none.
  std::string steady_alternative();

  RoutineExperiment& trial_;
  const Routine& routine_;
  Substitutes& substitutes_;
  unsigned runs_;
  std::vector<Untimed> untimed_;
};

}  // namespace lastbit::sparse
