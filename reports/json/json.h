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

}  // namespace lastbit
