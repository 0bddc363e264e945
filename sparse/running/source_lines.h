// Finds, in the machine code of the suite's kernels, the source lines that a flag's effect can reach.
#pragma once

#include <map>
#include <set>
#include <string>

#include "reports/result.h"
#include "targets/target.h"

namespace lastbit::sparse {

// `kernels` lists symbols by file. Each line is "file:line". Empty if the code cannot be read here.
Strings lines_with(const Target& target, const std::map<std::string, std::set<std::string>>& kernels,
                   const Strings& flags, CauseKind kind);

}  // namespace lastbit::sparse
