// A formula's meaning as an expression, and an evaluation of it as a program for the fast checker.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/contraction/formula.h"
#include "probes/kernels/formula_parameters.h"
#include "semantics/evaluations.h"

namespace lastbit {

// Binds a, b, c and so on.
Bindings bindings_of(const std::vector<Value>& row);

// Every evaluation of one of the formula's meanings, without flushing, simplest first.
std::vector<Evaluation> evaluations_of(const Formula& formula, std::size_t meaning);

kernels::Precision precision_of(const Format& format);
// Empty if the tree has anything but sums, products and casts among the four usual formats.
std::optional<kernels::Program> program_of(const Expression& tree, std::size_t variables);

}  // namespace lastbit
