// Compares two reports, so that a committed one can serve as a lock file.
#pragma once

#include <string>
#include <vector>
#include "reports/model/result.h"

namespace lastbit {

struct ReportComparison {
  // A `fail` for each result that has changed or gone, and an `inconclusive` for each that cannot be
  // compared. It is empty only if something was compared, and all of it is the same.
  std::vector<Result> changes;
  std::uint64_t compared = 0;
  Strings warnings;
};

// Results match by id, format, subject, kind of target, inputs, flag set, kernel and lane: never by raw flags
// or versions. A result that only `after` has is no change, unless it fails or lists new code.
ReportComparison compare_reports(const Report& before, const Report& after);

// The same as the results of `diff`: the changes, or else one pass.
void diff_reports(const Report& before, const Report& after, Report& report);

// How two results of one subject differ.

// Whether both have a digest, and the two are equal in every part that both have.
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

// Several whole reports as one.
struct NamedReport {
  std::string name;  // For errors.
  Report report;
};

// The reports, one after another. Throws InputError if one is there twice.
Report concatenated(std::vector<NamedReport> reports);

}  // namespace lastbit
