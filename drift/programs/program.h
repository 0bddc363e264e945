// Runs the user's program, keeps what it wrote, and compares two runs.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "drift/data/data_diff.h"
#include "support/process.h"

namespace lastbit::drift {

struct Program {
  Command command;
  Strings outputs;  // Files or folders that it writes, relative to its own folder.
  DataOptions data;
};

using Progress = std::function<void(const std::string& label, double fraction)>;

struct Outcome {
  std::string trouble;                // "exited with status 3: ...". Empty if it succeeded.
  std::map<std::string, Path> files;  // Copies, by the user's names. Standard output has the empty name.
  std::shared_ptr<ScratchFolder> folder;
  std::string errors_digest;  // Of standard error, which is not compared.
};

// "ran past 5 s (--timeout)", "was killed by SIGSEGV"; empty if it succeeded.
std::string trouble_of(const Finished& finished, const Command& command);
// Throws InputError unless the program exists.
void require_runnable(const Command& command);

Outcome run_program(const Program& program, const Strings& environment = {});

// How a second run's output differs from a first's.
struct Change {
  std::vector<Comparison> parts;  // Only those that differ.
  bool has_content = false;       // There was something to compare.

  explicit operator bool() const { return !parts.empty(); }
  [[nodiscard]] bool is_in_numbers() const;
  [[nodiscard]] std::uint64_t count(Look look) const;
  [[nodiscard]] std::uint64_t max_steps() const;
  // Of the first difference, in numbers if there is one, saying which file it is in.
  [[nodiscard]] Witness witness() const;
};

Change change_between(const Outcome& a, const Outcome& b, const Program& program);

}  // namespace lastbit::drift
