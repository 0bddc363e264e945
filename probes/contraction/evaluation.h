// Finds how a formula was evaluated.
#pragma once

#include <optional>
#include <vector>
#include "probes/contraction/formula.h"
#include "probes/kernels/formula_parameters.h"
#include "reports/model/result.h"
#include "semantics/evaluations.h"

namespace lastbit {

// The seeded rows that a formula is run on.

// The first rows, on which MPFR evaluates each candidate.
inline constexpr std::size_t deciding_rows = 192;

Rows make_rows(const Formula& formula, const std::vector<const Format*>& formats, std::uint64_t seed);

// A formula's meaning as an expression, and an evaluation of it as a program for the fast checker.

// Binds a, b, c and so on.
Bindings bindings_of(const std::vector<Value>& row);

// Every evaluation of one of the formula's meanings, without flushing, simplest first.
std::vector<Evaluation> evaluations_of(const Formula& formula, std::size_t meaning);

kernels::Precision precision_of(const Format& format);
// Empty if the tree has anything but sums, products and casts among the four usual formats.
std::optional<kernels::Program> program_of(const Expression& tree, std::size_t variables);

// Works out from a formula's results how the compiler evaluated it.

// For each meaning, the simplest evaluation that gives the results of all the deciding rows; empty if none
// does.
using Identified = std::vector<std::optional<Evaluation>>;

Identified identify(const Formula& formula, const Rows& inputs, const Rows& outputs);

// Fills in the verdict, summary, counts, behaviour, causes and witnesses, against the formula as written.
// `flags` are all that the subject was compiled with.
void judge_formula(Result& result, const Formula& formula, const Identified& identified, const Rows& inputs,
                   const Rows& outputs, CompilerFamily family, const Strings& flags);

}  // namespace lastbit
