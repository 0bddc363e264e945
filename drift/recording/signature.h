// The types of a kernel's parameters, as its mangled name gives them.
#pragma once

#include "drift/recorder/hash_job.h"
#include "support/text.h"

namespace lastbit::drift {

// Each as "float const*". All are empty unless the name declares `count` parameters.
Strings parameter_declarations(const std::string& symbol, std::size_t count);

// What a parameter of that type points to.
hashing::Element element_behind(const std::string& declaration);

}  // namespace lastbit::drift
