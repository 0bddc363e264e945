// Runs another program and collects what it prints. No shell is involved.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "support/files.h"
#include "support/text.h"

namespace lastbit {

using Seconds = std::chrono::duration<double>;

inline constexpr std::size_t output_limit = std::size_t{256} << 20U;

enum class Streams : std::uint8_t {
  collected,
  ours,
  ours_but_output,  // Its standard output goes to our standard error.
};

struct Command {
  Strings words;
  std::string input;    // Standard input.
  Path folder;          // Empty for the current one.
  Strings environment;  // NAME=VALUE, over the inherited ones.
  Seconds limit{600};
  Streams streams = Streams::collected;
};

struct Finished {
  int status = 0;        // As from waitpid.
  bool overran = false;  // Killed at the time limit, or at the output limit.
  std::string output;
  std::string errors;
  bool has_read_input = false;

  [[nodiscard]] bool succeeded() const { return status == 0 && !overran; }
};

// Throws Unavailable if the program cannot be started, and Interrupted inside an InterruptScope.
Finished run(const Command& command);

// Starts it with these as its descriptors 0, 1, 2 and so on, and leaves the waiting to the caller.
pid_t spawn(const Command& command, const std::vector<int>& descriptors);

// A file in memory, open at its start.
Descriptor file_holding(std::string_view bytes);

// "exited with status 3", "was killed by SIGSEGV (Segmentation fault)".
std::string describe_status(int status);

// The last ten lines of what a program printed, or its last 16 KiB if that is less.
std::string tail_of(const std::string& text);

// Searches PATH, unless the name holds a slash.
std::optional<Path> find_program(const std::string& name);

}  // namespace lastbit
