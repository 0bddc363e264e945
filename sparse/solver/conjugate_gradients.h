// One run of preconditioned conjugate gradients on the device, which shows each stage to a watcher.
#pragma once

#include <functional>

#include "sparse/solver/solve.h"

namespace lastbit::sparse {

// In the order in which they first run.
enum class Stage : std::uint8_t { factor, lower, upper, dot, product };
inline constexpr int stage_count = 5;

const Routine& routine_of(const Stages& stages, Stage stage);

struct System {
  std::shared_ptr<const Matrix> a;
  std::shared_ptr<const Matrix> lower;  // What is factorised.
  std::vector<double> b;
  const Format* format;
  double tolerance;
};

// A stage that has just run.
struct StageCall {
  Stage stage;
  int iteration;
  const Array& output;
  // What it was asked. This reads the device, so it is only called when needed.
  std::function<Problem()> problem;
};

enum class Ending : std::uint8_t { converged, no_factor, not_positive, out_of_range, stalled };

struct SolveOutcome {
  Ending ending = Ending::stalled;
  int iterations = 0;
  std::vector<double> x;
};

SolveOutcome conjugate_gradients(Launcher& launcher, const Stages& stages, const System& system,
                                 const std::function<void(const StageCall&)>& watch);

}  // namespace lastbit::sparse
