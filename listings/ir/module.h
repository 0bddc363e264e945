// The functions and globals of a module of LLVM IR.
#pragma once

#include <string_view>

#include "listings/listing.h"

namespace lastbit::ir {

// Gives the listing's routines their computations.
void define_routines(Listing& listing, std::string_view text);

}  // namespace lastbit::ir
