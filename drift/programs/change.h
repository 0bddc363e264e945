// Compares what two runs wrote.
#pragma once

#include "drift/programs/program.h"

namespace lastbit::drift {

// How a second run's outputs differ from a first's. Any difference counts in standard output and in the files
// that the user named. Elsewhere, only a difference in numbers that look like results does.
struct OutputChange {
  std::vector<Comparison> parts;   // Those that differ.
  std::vector<Comparison> doubts;  // Those that differ in what may or may not be a result.
  Strings differing_files;         // Of both kinds, among those that the user did not name.
  Strings compared;                // The outputs that hold numbers.
  Strings passed_over;             // The outputs in which something differs that is not taken for a result.
  Strings timed;    // Those in which numbers differ that are taken for timings, dates or progress.
  Content content;  // Of the second run.
  bool may_have_more_files = false;

  explicit operator bool() const { return !parts.empty(); }
  [[nodiscard]] bool is_in_numbers() const;
  [[nodiscard]] bool has_numbers() const;
  [[nodiscard]] std::uint64_t count(DifferenceKind kind) const;
  [[nodiscard]] std::uint64_t max_steps() const;
  // Of the first difference, in numbers if there is one, saying which file it is in.
  [[nodiscard]] Witness witness() const;
};

OutputChange change_between(const RunOutcome& a, const RunOutcome& b, const Program& program);

// The result for runs in which nothing counts as a difference. It is a pass only if numbers were compared and
// nothing is in doubt, and then its summary starts with `who`, as in "All 5 runs".
Result agreement_of(const OutputChange& change, const std::string& who);

}  // namespace lastbit::drift
