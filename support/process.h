// Runs another program and collects what it prints. No shell is involved.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "support/files.h"
#include "support/text.h"

namespace lastbit {

using Seconds = std::chrono::duration<double>;

struct Command {
  Strings words;
  std::string input;    // Standard input.
  Path folder;          // Empty for the current one.
  Strings environment;  // NAME=VALUE, over the inherited ones.
  Seconds limit{600};
};

struct Finished {
  int status = 0;        // As from waitpid.
  bool overran = false;  // Killed at the time limit, or for printing more than 256 MiB.
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return status == 0 && !overran; }
};

// Throws Unavailable if the program cannot be started.
Finished run(const Command& command);

// "exited with status 3", "was killed by SIGSEGV (Segmentation fault)".
std::string describe_status(int status);

// Searches PATH, unless the name holds a slash.
std::optional<Path> find_program(const std::string& name);

}  // namespace lastbit
