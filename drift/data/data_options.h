// How to read the files that are compared, as the user gave it.
#pragma once

#include "support/text.h"

namespace lastbit::drift {

// As the user typed them.
struct GivenDataOptions {
  std::string type;
  Strings ignored;
  Strings masks;
  std::string decimal_mark;
};

}  // namespace lastbit::drift
