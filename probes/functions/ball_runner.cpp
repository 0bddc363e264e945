// Runs a program of balls on the host. The usual way of each operation is a loop that the compiler
// vectorises.
#include <map>

#include "probes/functions/ball_program.h"
#include "probes/kernels/ball_functions.h"
#include "support/vectors.h"

namespace lastbit {
namespace {

namespace balls = kernels::balls;

struct Balls {
  std::array<double, BallRunner::block> heads;
  std::array<double, BallRunner::block> tails;
  std::array<double, BallRunner::block> radii;
  std::array<balls::Sides, BallRunner::block> sides;

  [[nodiscard]] balls::Ball operator[](std::size_t i) const {
    return {heads[i], tails[i], radii[i], sides[i]};
  }
  void set(std::size_t i, const balls::Ball& ball) {
    heads[i] = ball.head;
    tails[i] = ball.tail;
    radii[i] = ball.radius;
    sides[i] = ball.sides;
  }
};

using BallLoop = void (*)(Balls&, const Balls&, const Balls&, unsigned);

template <class Operation>
LASTBIT_VECTORISED void arithmetic_loop(Balls& __restrict out, const Balls& __restrict a,
                                        const Balls& __restrict b, unsigned count) {
  std::array<balls::Sides, BallRunner::block> is_rare;  // NOLINT(*-member-init)
  balls::Sides any = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const balls::Attempt usual = Operation::usual(a[i], b[i]);
    out.set(i, usual.ball);
    any |= is_rare[i] = usual.holds ? 0 : 1;
  }
  for (std::size_t i = 0; any != 0 && i < count; ++i) {
    if (is_rare[i] != 0) out.set(i, Operation::rare(a[i], b[i]));
  }
}

template <balls::Ball (*Function)(const balls::Ball&)>
LASTBIT_VECTORISED void unary_loop(Balls& __restrict out, const Balls& __restrict a, const Balls& /*b*/,
                                   unsigned count) {
  for (std::size_t i = 0; i < count; ++i) out.set(i, Function(a[i]));
}

template <balls::Ball (*Function)(const balls::Ball&, const balls::Ball&)>
LASTBIT_VECTORISED void binary_loop(Balls& __restrict out, const Balls& __restrict a,
                                    const Balls& __restrict b, unsigned count) {
  for (std::size_t i = 0; i < count; ++i) out.set(i, Function(a[i], b[i]));
}

BallLoop loop_named(const std::string& name) {
#define LASTBIT_UNARY(name) {#name, unary_loop<balls::of_##name>},
#define LASTBIT_BINARY(name) {#name, binary_loop<balls::of_##name>},
  static const std::map<std::string, BallLoop> all{{"sum", arithmetic_loop<balls::Sum>},
                                                   {"product", arithmetic_loop<balls::Product>},
                                                   {"quotient", arithmetic_loop<balls::Quotient>},
                                                   LASTBIT_UNARY_BALLS(LASTBIT_UNARY)
                                                       LASTBIT_BINARY_BALLS(LASTBIT_BINARY)};
#undef LASTBIT_UNARY
#undef LASTBIT_BINARY
  const auto found = all.find(name);
  return found == all.end() ? nullptr : found->second;
}

LASTBIT_VECTORISED void estimate_loop(const Balls& result, const double* a, const double* b, unsigned count,
                                      double* __restrict values, double* __restrict margins) {
  balls::Sides any = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const kernels::Estimate usual = balls::usual_estimate(result[i]);
    values[i] = usual.value;
    margins[i] = usual.margin;
    any |= (usual.margin == balls::infinite()) | balls::is_left_to_mpfr(a[i]) | balls::is_left_to_mpfr(b[i])
               ? 1
               : 0;
  }
  for (std::size_t i = 0; any != 0 && i < count; ++i) {
    const bool is_left = balls::is_left_to_mpfr(a[i]) || balls::is_left_to_mpfr(b[i]);
    if (!is_left && margins[i] < balls::infinite()) continue;
    const kernels::Estimate rare = is_left ? balls::doubt() : balls::rare_estimate(result[i]);
    values[i] = rare.value;
    margins[i] = rare.margin;
  }
}

}  // namespace

struct BallRunner::Slot {
  alignas(64) Balls column;
  BallLoop loop;
  bool is_done;
};

BallRunner::BallRunner(const BallProgram& program) : program_(program), slots_(program.steps.size()) {
  for (std::size_t step = 0; step < slots_.size(); ++step) {
    slots_[step].loop = loop_named(program.steps[step].name);
    for (unsigned i = 0; i < block; ++i) slots_[step].column.set(i, program.steps[step].constant);
  }
}

BallRunner::~BallRunner() = default;

const BallRunner::Slot& BallRunner::computed(int step) {
  Slot& own = slots_[step];
  const auto& [name, arguments, constant] = program_.steps[step];
  if (own.is_done || name.empty()) return own;
  if (arguments.empty()) {
    std::copy_n(operands_.at(step), count_, own.column.heads.begin());
  } else if (own.loop != nullptr) {
    own.loop(own.column, computed(arguments.front()).column, computed(arguments.back()).column, count_);
  } else {
    const Balls& conditions = computed(arguments[0]).column;
    std::array<const Balls*, 2> taken{};
    for (unsigned i = 0; i < count_; ++i) {
      const balls::Sides truth = balls::truth_of(conditions[i]);
      const Balls*& side = taken.at(truth == 0 ? 1 : 0);
      if (side == nullptr) side = &computed(arguments[truth == 0 ? 2 : 1]).column;
      own.column.set(i, truth == balls::anywhere ? balls::unknown() : (*side)[i]);
    }
  }
  own.is_done = true;
  return own;
}

void BallRunner::run(const double* a, const double* b, unsigned count, double* values, double* margins) {
  operands_ = {a, program_.operands == 2 ? b : a};
  count_ = count;
  for (Slot& slot : slots_) slot.is_done = false;
  estimate_loop(computed(program_.result).column, a, operands_[1], count, values, margins);
}

kernels::Estimate BallRunner::at(double a, double b) {
  kernels::Estimate estimate{};
  run(&a, &b, 1, &estimate.value, &estimate.margin);
  return estimate;
}

kernels::Estimate BallRunner::of_any(double a, double b) {
  at(a, b);
  return balls::estimate_of(slots_[program_.result].column[0]);
}

}  // namespace lastbit
