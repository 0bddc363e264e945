// What one commit changes in the text of a project. Comments and spacing do not count.
#pragma once

#include "support/text.h"

namespace lastbit::drift {

struct Edits {
  // As "file:line" of the later commit. For lines that were only removed, it is the one before them.
  Strings lines;
  // Compiler flags that bear on floating point, as "adds -ffast-math at Makefile:2".
  Strings flags;
  std::string first_flag_line;

  // "3 files: a.c, b.h, in.txt"
  [[nodiscard]] std::string files_text() const;
};

// Takes the output of git diff-tree -p -U0 --no-prefix.
Edits read_edits(std::string_view diff);

}  // namespace lastbit::drift
