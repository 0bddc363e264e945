// The numbers that every run of one commit repeats, on standard error and in files that the user did not
// name. One that repeats is not shown to be a timing or a process id, whatever it looks like.
#pragma once

#include <set>
#include <tuple>

#include "drift/programs/program.h"

namespace lastbit::drift {

class SteadyNumbers {
 public:
  // Keeps only those that this run has too.
  void add(const RunOutcome& run, const Program& program);

  // Of one that is steady in both and has two values, or that has no counterpart in the other.
  [[nodiscard]] std::optional<Witness> difference_from(const SteadyNumbers& earlier) const;

 private:
  // An output's name and a line's words, both without digits.
  using Wording = std::pair<std::string, std::string>;
  // Which of the lines with that wording, from 1, and which number in it. Line 0 holds how many there are.
  using Place = std::tuple<Wording, std::size_t, std::size_t>;

  struct Item {
    std::string value;
    std::string output;
    std::string shown;
    std::size_t order = 0;
    bool is_incidental = false;
  };
  using Items = std::map<Place, Item>;

  static void read_text(const OutputName& name, const Path& log, const LogOptions& options, Items& items);
  static void read(const OutputName& name, const Path& file, const DataOptions& options, Items& items);
  // The numbers that the other side lacks, in the order in which they were written.
  [[nodiscard]] std::vector<Item> lacking_in(const SteadyNumbers& other, bool is_incidental) const;

  Items items_;
  std::set<Wording> wordings_;  // Of any run.
  bool has_run_ = false;
};

}  // namespace lastbit::drift
