// An expression as operations on balls, which give the filter its estimates.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "probes/kernels/balls.h"
#include "semantics/definition.h"

namespace lastbit {

struct BallStep {
  // "a" or "b" for an operand, "" for a constant, "where", "sum", "product", "quotient", or a function of
  // probes/kernels/ball_functions.h.
  std::string name;
  std::vector<int> arguments;
  kernels::balls::Ball constant{};
};

struct BallProgram {
  std::vector<BallStep> steps;
  int result = 0;
  int operands = 1;
};

// Null if the expression calls a function that has no such form. It lasts as long as the process.
const BallProgram* ball_program_of(const Function& function);

// Source for a GPU that defines estimates::of_expression.
std::string estimator_text(const BallProgram& program);

// Runs a program on the host, an operation at a time over many inputs. Each thread needs its own.
class BallRunner {
 public:
  static constexpr unsigned block = 256;

  explicit BallRunner(const BallProgram& program);
  ~BallRunner();

  // For at most a block.
  void run(const double* a, const double* b, unsigned count, double* values, double* margins);
  kernels::Estimate at(double a, double b);
  // Even at a zero or an infinity, which the others leave to MPFR.
  kernels::Estimate of_any(double a, double b);

 private:
  struct Slot;
  const Slot& computed(int step);

  const BallProgram& program_;
  std::vector<Slot> slots_;
  std::array<const double*, 2> operands_{};
  unsigned count_ = 0;
};

}  // namespace lastbit
