// What is particular to each kind of result. A result holds at most one of these.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reports/model/witness.h"
#include "semantics/accumulator.h"

namespace lastbit {

// A range of an input set, in the order of its bit patterns.
struct Region {
  Strings from;  // Its first input.
  Strings to;    // Its last.
  std::uint64_t checked = 0;
  std::uint64_t mismatches = 0;

  bool operator==(const Region&) const = default;
};

// The details of a cast, a min or a max.
struct SweepDetails {
  std::vector<Region> regions;  // Where the mismatches lie.

  bool operator==(const SweepDetails&) const = default;
};

// The largest error among the inputs whose first operand has one sign and exponent.
struct Binade {
  std::string from;  // Its least encoding.
  double max_ulp = 0;

  bool operator==(const Binade&) const = default;
};

// The details of arithmetic or a math function whose error was measured.
struct FunctionDetails {
  double max_ulp = 0;
  std::uint64_t max_steps = 0;
  std::optional<Witness> worst;
  double correctly_rounded = 0;  // A share of the inputs.
  std::string bound;
  std::optional<std::uint64_t> by_mpfr;  // Inputs that the filter left to it.
  std::vector<Binade> binades;
  std::vector<Witness> specials;
  Strings holds;  // Of one that fails: the widest ranges in which no input does.
  // If the bound is in these terms: the largest among the results that are not correctly rounded.
  std::optional<double> max_abs_error;
  std::optional<double> max_rel_error;

  bool operator==(const FunctionDetails&) const = default;
};

// The details of a comparison of two functions.
struct ComparisonDetails {
  std::uint64_t differing = 0;  // Inputs on which any bit differs, within a bound or not.
  std::uint64_t max_steps = 0;
  std::optional<Witness> worst;
  std::string bound;
  Strings holds;
  std::string against_build;  // The other's target and flags, unless they are the same.

  bool operator==(const ComparisonDetails&) const = default;
};

// The details of a contraction probe whose evaluation was found.
struct ContractionDetails {
  std::uint64_t confirmed = 0;  // Further random inputs on which `behaviour` held.

  bool operator==(const ContractionDetails&) const = default;
};

// The details of a sum, a dot product or a matrix product. A model is given only if it was confirmed.
struct SumDetails {
  std::uint64_t terms = 0;
  std::string order;
  std::optional<Accumulator> accumulator;
  std::optional<std::uint64_t> confirmed;  // Fresh sums that the model predicted, bit for bit.
  std::optional<double> bound_used;
  std::string against_order;

  bool operator==(const SumDetails&) const = default;
};

// What differs between two builds of a routine: its floating-point operations or their operands, the rest of
// its code, or only a routine that it calls.
enum class Changed : std::uint8_t { arithmetic, other, callee };
inline constexpr auto changed_names = std::to_array<std::string_view>({"arithmetic", "other", "callee"});

// Of a source line in `inspect`, or of a routine that two builds have.
struct ListingDetails {
  Strings inlined_at;
  Strings instructions;
  Strings operations;  // The same for any instruction set: "fma.f32.ftz".
  std::optional<Changed> changed;

  bool operator==(const ListingDetails&) const = default;
};

// The details of one observed value in `explain`.
struct ExplainDetails {
  std::string got;
  std::string exact;
  std::optional<std::uint64_t> steps;
  std::optional<bool> closest;
  std::optional<Strings> matches;
  Strings others;
  std::string pin;

  bool operator==(const ExplainDetails&) const = default;
};

// How far the results of one module of a model differ, in one pass through it.
struct ModuleDrift {
  std::string module;
  std::string phase;
  std::uint64_t first = 0;  // Its first launch.
  bool differs = false;
  std::optional<double> relative_error;

  bool operator==(const ModuleDrift&) const = default;
};

// The details of a comparison of files, runs or commits.
struct DriftDetails {
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> max_steps;
  std::optional<bool> reaches_host;
  std::optional<std::uint64_t> launches;  // Of the first recording.
  std::string commit;
  Strings skipped;
  Strings compared;     // What was compared: "standard output", a file's name.
  Strings numbers;      // The first few that all sides agree on, from which a later change gets its witness.
  Strings blind_spots;  // What could not be seen, and could matter.
  // The user's names for a launch.
  std::string module;
  std::string op;
  std::string phase;
  std::optional<std::uint64_t> step;
  Strings stack;
  // The size of a difference.
  std::optional<double> relative_error;
  std::optional<double> max_abs_error;
  std::optional<bool> estimated;
  std::optional<std::uint64_t> echoes;  // Later launches that pass a difference or a NaN on.
  std::vector<ModuleDrift> modules;
  std::optional<std::vector<std::uint64_t>> boundaries;  // The batch sizes at which a row's bits change.

  bool operator==(const DriftDetails&) const = default;
};

// Of a sparse routine on a matrix, or of a solve or one of its stages.
struct SparseDetails {
  std::optional<bool> applies;  // False for a routine that is not meant for the matrix.
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> steps;
  std::optional<double> spread;                          // The most by which an entry varies.
  std::optional<double> bound_used;                      // The largest error, as a fraction of its bound.
  std::string stage;                                     // The first that is wrong or varies.
  std::optional<std::vector<std::uint64_t>> iterations;  // Of each run.
  std::optional<std::vector<double>> solution;
  std::optional<std::vector<std::uint64_t>> rows;

  bool operator==(const SparseDetails&) const = default;
};

enum class Change : std::uint8_t { changed, missing, added, not_compared };
inline constexpr auto change_names =
    std::to_array<std::string_view>({"changed", "missing", "new", "not-compared"});

// The details of a difference between two reports.
struct ChangeDetails {
  Change change = Change::changed;

  bool operator==(const ChangeDetails&) const = default;
};

using Details =
    std::variant<std::monostate, SweepDetails, FunctionDetails, ContractionDetails, ListingDetails,
                 ExplainDetails, DriftDetails, SparseDetails, ChangeDetails, ComparisonDetails, SumDetails>;

}  // namespace lastbit
