// What a listing holds, and how the arithmetic of two listings differs. Nothing is run, so all is `static`.
#pragma once

#include <vector>

#include "listings/listing.h"
#include "reports/result.h"

namespace lastbit {

// One result for each routine and source line that has floating-point instructions.
std::vector<Result> describe_listing(const Listing& listing);

// One result for each routine. Register names, order and how often an operation is repeated do not count.
std::vector<Result> compare_listings(const Listing& before, const Listing& after);

}  // namespace lastbit
