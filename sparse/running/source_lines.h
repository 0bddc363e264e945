// Finds in machine code where a cause can lie: the lines of our kernels that a flag's effect reaches, and a
// library's float atomics.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "reports/model/result.h"
#include "targets/target.h"

namespace lastbit::sparse {

// `kernels` lists symbols by file. Each line is "file:line". Empty if the code cannot be read here.
Strings lines_with(const Target& target, const std::map<std::string, std::set<std::string>>& kernels,
                   const Strings& flags, CauseKind kind);

// "kernel (instruction)" for each kernel with a float atomic that `work` launches. Nothing if their code
// cannot be read.
std::optional<Strings> atomics_launched_by(const std::function<void()>& work, unsigned threads);

}  // namespace lastbit::sparse
