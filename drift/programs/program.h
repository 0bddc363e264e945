// Runs the user's program, and keeps what it wrote.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "drift/data/data_diff.h"
#include "support/process.h"

namespace lastbit::drift {

struct Program {
  Command command;
  Strings outputs;  // Files or folders that it writes, relative to its own folder. "-" is standard output.
  DataOptions data;
  Strings foreign_files;  // Something else writes them.
  // Its runs agree, so numbers that differ on standard error or in a file that it writes are no noise.
  bool is_steady = false;
};

using OnProgress = std::function<void(const std::string& label, double fraction)>;

// The user has asked for the first two to be compared. The others may hold results too.
enum class Channel : std::uint8_t { output, named_file, errors, found_file };

struct OutputName {
  Channel channel;
  std::string file;

  [[nodiscard]] bool is_asked_for() const { return channel <= Channel::named_file; }
  // "standard output", "out/weights.npy"
  [[nodiscard]] std::string text() const;
  auto operator<=>(const OutputName&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Output {
  Path copy;
  std::uint64_t size_before = 0;  // Of the file, when the run began.
  bool is_stale = false;          // It lies in a folder that --output names, and the run left it alone.
};

struct RunOutcome {
  std::string trouble;  // "exited with status 3: ...". Empty if it succeeded.
  std::map<OutputName, Output> outputs;
  std::shared_ptr<ScratchFolder> folder;
  bool may_have_more_files = false;  // There were too many to look at.
  bool has_read_input = false;
  Seconds duration{};
};

// "ran past 5 s (--timeout)", "was killed by SIGSEGV"; empty if it succeeded.
std::string trouble_of(const Finished& finished, const Command& command);
// Throws InputError unless the program exists.
void require_runnable(const Command& command);

RunOutcome run_program(const Program& program, const Strings& environment = {});

}  // namespace lastbit::drift
