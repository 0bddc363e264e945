// How two results of one subject differ.
#pragma once

#include <optional>

#include "reports/model/result.h"

namespace lastbit {

// Both have a digest, and the two are equal as far as both go.
bool digests_agree(const Result& before, const Result& after);
// Its digest covers less than the other's, as one of release 0.1 may.
bool holds_fewer_bits(const Result& one, const Result& other);

// Phrases such as "mismatches from 0 to 7"; none if all that both hold is the same. `same_samples` is false
// where the two runs drew different inputs, whose counts and digests cannot be compared.
Strings differences_between(const Result& before, const Result& after, bool same_samples);

// Inputs that show the change, where the two results hold any. `expected` is from `before` if it has that
// input too.
std::vector<Witness> witnesses_of_change(const Result& before, const Result& after);

// The causes that one result has and the other lacks, or has on other inputs.
std::vector<Cause> changed_causes(const Result& before, const Result& after);

}  // namespace lastbit
