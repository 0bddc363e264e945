// Brings a report that an earlier release wrote up to today's types.
#pragma once

#include "reports/model/result.h"

namespace lastbit {

// Release 0.1 said in words alone which command made a report, which routines do not apply, and what kind of
// change a result is. This is the one place that reads them.
void migrate_from_first_release(Report& report);

// Whether two behaviours differ only in that release 0.1 had no words for the later one: a min or max that
// flushes subnormals, or a cast that leaves unused bits set.
bool is_reworded_since_first_release(const Result& released, const Result& now);

}  // namespace lastbit
