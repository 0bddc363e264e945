// Where in an input set its mismatches lie. The set is cut into equal strips: up to 512 if it is exhaustive,
// which for all of f32 is one for each sign and exponent, and up to 64 otherwise.
#pragma once

#include <functional>
#include <map>

#include "probes/inputs/input_set.h"
#include "reports/model/result.h"

namespace lastbit {

// A power of two, and whole tiles.
std::uint64_t strip_width(const InputSet& inputs);

// Shares the range's `wrong` inputs among its strips, given a way to count those of any part. It asks at most
// once a strip, and about no input twice if every strip is partly wrong.
std::map<std::uint64_t, std::uint64_t> locate_by_strip(
    IndexRange range, std::uint64_t width, std::uint64_t wrong,
    const std::function<std::uint64_t(IndexRange)>& wrong_in);

// The range as stretches of strips that are alike; empty if no input is wrong.
std::vector<Region> regions_of(const Specification& specification, const InputSet& inputs, IndexRange range,
                               const std::map<std::uint64_t, std::uint64_t>& wrong_by_strip);

}  // namespace lastbit
