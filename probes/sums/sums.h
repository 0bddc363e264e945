// `check` of a sum, a dot product or a matrix product, and the sweep of a matrix instruction.
#pragma once

#include "probes/sums/search.h"

namespace lastbit::sums {

// What a subject's results on hostile rows show, apart from any model.
struct Errors {
  std::uint64_t checked = 0;
  std::uint64_t beyond = 0;     // Of the bound.
  std::uint64_t subnormal = 0;  // Those of them that flushing would explain.
  std::uint64_t lost_specials = 0;
  std::optional<Witness> first_beyond;
  std::optional<Witness> first_subnormal;
  std::optional<Witness> first_lost;
  double bound_used = 0;
  bool is_exact = true;
  bool turns_infinity_to_nan = false;
  std::string compensation;  // The method that gives all its bits, if one does.
  std::uint64_t runs = 0;
  std::uint64_t distinct = 0;
  std::string digest;
};

Errors measure_errors(const Bench& bench, std::uint64_t seed);

// It shows a sparse row's terms, and holds the bits of up to 64.
Witness witness_of(const Bench& bench, const TermRows& rows, std::size_t row, std::uint64_t got,
                   std::uint64_t expected);

// Each fills in the result.
void check_sum(Result& result, const Bench& bench, std::uint64_t seed, std::uint64_t rows_to_confirm);
void compare_sums(Result& result, const Bench& own, const Bench& other, std::uint64_t seed,
                  std::uint64_t rows_to_confirm);

}  // namespace lastbit::sums
