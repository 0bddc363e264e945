// What one commit's output has that an earlier one's lacks, in a form that can be looked for in a third,
// whatever words surround the numbers there.
#pragma once

#include "drift/programs/change.h"

namespace lastbit::drift {

class NewResults {
 public:
  // The outcomes and the program must outlive it.
  NewResults(const RunOutcome& before, const RunOutcome& after, const Program& program);

  // Some number has another value. To add, drop or reword a line does not count.
  [[nodiscard]] bool are_values() const { return !numbers_.empty() || !arrays_.empty(); }
  // The same, and not merely because the numbers are printed to more or fewer digits.
  [[nodiscard]] bool are_computed() const { return are_values() && !is_reformatting_; }

  [[nodiscard]] bool are_all_in(const RunOutcome& outcome) const;
  // The new results that the outcome has too.
  [[nodiscard]] NewResults shared_with(const RunOutcome& outcome) const;

 private:
  struct Mark {
    std::size_t key;
    std::size_t count;  // How often the later output has this number. The earlier has it less often.
  };

  const RunOutcome* before_;
  const RunOutcome* after_;
  const Program* program_;
  std::vector<Mark> numbers_;
  Strings arrays_;  // And other outputs that are not text, as Change names them.
  bool is_reformatting_ = false;
  bool is_in_numbers_ = false;
};

// How many numbers its text holds that look like results.
std::size_t count_results(const RunOutcome& outcome, const Program& program);

// Whether there are numbers, and both outputs have the same in the same order.
bool have_same_numbers(const RunOutcome& a, const RunOutcome& b, const Program& program);

}  // namespace lastbit::drift
