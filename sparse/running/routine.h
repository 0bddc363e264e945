// A routine of the suite or of a vendor's library, and the list of them all.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sparse/reference/problem.h"
#include "sparse/running/launcher.h"

namespace lastbit::sparse {

// A routine made ready for one problem.
struct Plan {
  std::function<void()> analyse;  // Optional: the phase that a user may do once, or before every run.
  std::function<void(Plan&)> run;
  Array input;  // The dense operand, which may be overwritten between runs.
  Array output;
  std::vector<Array> structure;          // The index arrays of a sparse output.
  std::map<std::string, Array> scratch;  // Filled with fresh memory before each run, as the output is.
};

struct Routine {
  std::string id;
  std::string subject;
  ProblemKind task;
  std::function<Plan(Launcher&, const Problem&)> prepare;  // Throws DoesNotApply or Unavailable.
  std::string file;                                        // Of its kernels; empty for a vendor's.
  std::string instead;                                     // The routine to try if this one varies.
  std::string promise;  // Where its vendor promises the same bits on each run; empty if it does not.

  std::string narrowing;  // Where its vendor lets it round f32 inputs to tf32.

  [[nodiscard]] bool is_ours() const { return !file.empty(); }
};

// Ours, then cuSPARSE's.
const std::vector<Routine>& routines();
// Throws InputError.
const Routine& routine_named(const std::string& id);

}  // namespace lastbit::sparse
