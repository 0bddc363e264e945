// A report as text, result by result.
#pragma once

#include <string>

#include "reports/model/result.h"
#include "reports/text/layout.h"

namespace lastbit {

std::string to_text(const Report& report, const TextStyle& style);

// A row for each entry of `lastbit list`.
std::string list_text(const Report& report, const TextStyle& style);

// A row for each target of `lastbit targets`.
std::string usability_text(const Report& report, const TextStyle& style);

// Its id and subject, and where and how it was run.
std::string title_of(const Result& result);

// One result with its causes and witnesses.
std::string result_text(const Result& result, const TextStyle& style);
std::string cause_text(const Cause& cause, const TextStyle& style);

// The headings of the targets that ran.
std::string target_headings(const Report& report, const TextStyle& style);

}  // namespace lastbit
