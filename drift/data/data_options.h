// How to read the files that are compared, as the user gave it.
#pragma once

#include "support/text.h"

namespace lastbit::drift {

// The options for comparing data, as the user typed them.
struct GivenDataOptions {
  std::string type;
  Strings ignored;
  Strings masks;
  std::string decimal_mark;
};

}  // namespace lastbit::drift
