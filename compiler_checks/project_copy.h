// A scratch copy of the user's project, so that builds leave the original untouched.
#pragma once

#include <vector>

#include "support/files.h"

namespace lastbit {

class ProjectCopy {
 public:
  // Takes what git does not ignore, or outside git everything. Throws InputError past 20,000 files or 1 GiB.
  explicit ProjectCopy(Path original);

  // A clean copy, always at the same path, so that paths in a program's output do not differ between builds.
  Path refresh() const;  // NOLINT(modernize-use-nodiscard)

 private:
  Path original_;
  std::vector<Path> files_;
  ScratchFolder scratch_;
};

}  // namespace lastbit
