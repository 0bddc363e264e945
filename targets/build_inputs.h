// What decides a build beyond its source and its flags: the programs that a compiler's driver runs, the
// options that the environment and response files give them, and the files that those name.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"
#include "support/memo.h"
#include "support/text.h"

namespace lastbit {

// Changes when the file does: a hash of a small one, and the size and time of a large one. Empty if it is no
// file that can be read.
std::string stamp_of(const Path& file);

// The stamps of the files that these words name, whole or as a part: "x.o", "-fplugin=x.so", "-Wl,-T,x.ld".
Strings stamps_in(const Strings& words);

// What a driver would run, as it prints it for -### or -dryrun.
struct DriverPlan {
  // Without the names of temporary files, but "@" stands for a temporary response file.
  std::vector<Strings> commands;
  // Of the commands, their programs, the files that they name, and each library that an -l could mean.
  std::string hash;
};

// Asks the driver once for each command line. Any thread may call it.
class DriverPlans {
 public:
  // `words` must make the driver print its commands. Throws CompileError.
  DriverPlan of(const Strings& words);

 private:
  Memo<Strings, DriverPlan> known_;
};

// Whether inline assembly in the preprocessed text reads files, which no driver lists.
bool assembler_reads_files(const std::string& preprocessed);

}  // namespace lastbit
