// What a listing holds, and whether two listings compute the same. Nothing is run, so all is `static`.
#pragma once

#include <functional>
#include <vector>

#include "listings/listing.h"
#include "reports/model/result.h"

namespace lastbit {

// Takes a routine's name.
using RoutineFilter = std::function<bool(const std::string&)>;

// One result for each routine and source line that has floating-point instructions, and one for each routine
// that has none. Each has the digest of its routine.
std::vector<Result> describe_listing(const Listing& listing, const RoutineFilter& wanted = {});

struct ComparisonOptions {
  RoutineFilter wanted;  // What they call is compared as part of them. Empty for all.
  bool is_same_source = false;
  Strings* notes = nullptr;  // Is told of the routines that only one side has.
};

// One result for each routine that both have: `pass` only if it is shown to be the same computation.
std::vector<Result> compare_listings(const Listing& before, const Listing& after,
                                     const ComparisonOptions& options = {});

}  // namespace lastbit
