// Reports as JSON, schema 1.
#pragma once

#include <string>
#include <string_view>
#include "reports/model/result.h"
#include "support/files.h"

namespace lastbit {

std::string to_json(const Report& report);

// `source` names the text in errors. Throws InputError.
Report report_from_json(std::string_view text, std::string_view source);

// The file may be gzipped, or UTF-16. Errors call it by `name`, if there is one.
Report read_report(const Path& path, const std::string& name = "");

LASTBIT_SENT_AS_TEXT(Report, to_json(item), report_from_json(text, "a message between processes"))

// Brings a report that an earlier release wrote up to today's types.

// Release 0.1 said in words alone which command made a report, which routines do not apply, and what kind of
// change a result is. This is the one place that reads them.
void migrate_from_first_release(Report& report);

// Whether two behaviours differ only in that release 0.1 had no words for the later one: a min or max that
// flushes subnormals, or a cast that leaves unused bits set.
bool is_reworded_since_first_release(const Result& released, const Result& now);

}  // namespace lastbit
