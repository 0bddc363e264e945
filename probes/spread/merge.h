// Puts the parts of a divided sweep together.
#pragma once

#include <string>
#include <vector>

#include "reports/compare/concatenation.h"

namespace lastbit {

// Neighbouring parts of a sweep, in order, as one part. Throws InputError if they are of different sweeps or
// builds, or do not meet.
Report joined_parts(const std::vector<NamedReport>& parts);

// What `lastbit report` shows: shards as the report of a plain run, and whole reports one after another.
// Throws InputError for a gap, an overlap, mixed builds, or shards among whole reports.
Report merged(std::vector<NamedReport> reports);

// Each says how the second differs from the first, and is empty if it does not.
std::string difference_in(const Strings& request, const Strings& other);
std::string difference_in(const Task& task, const Task& other);

}  // namespace lastbit
