// What the stand-in driver runs on the CPU in place of each kernel.
#pragma once

#include <string>
#include <vector>

#include "drift/recording/format.h"

namespace lastbit::stand_in {

struct Function {
  std::string name;
  std::string code;  // As it was loaded, so that a twin follows changes to its instructions.
  std::vector<drift::wire::Parameter> parameters;
  void* module;
};

std::vector<drift::wire::Parameter> parameters_of(const std::string& name);

// False if the kernel would crash.
bool run_twin(const Function& function, const drift::wire::Shape& shape, const std::string& arguments);

}  // namespace lastbit::stand_in
