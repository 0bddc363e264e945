// The ways to show results as text, among which to_text chooses.
#pragma once

#include <string>
#include <vector>

#include "reports/text/layout.h"

namespace lastbit {

// Its id and subject, and where and how it was run.
std::string title_of(const Result& result);

// One result with its causes and witnesses.
std::string result_text(const Result& result, const TextStyle& style);
std::string cause_text(const Cause& cause, const TextStyle& style);

// The headings of the targets that ran.
std::string target_headings(const Report& report, const TextStyle& style);

// Result by result.
std::string results_text(const Report& report, const TextStyle& style);
// A row for each entry of `list`, and for each target of `targets`.
std::string list_text(const Report& report, const TextStyle& style);
std::string usability_text(const Report& report, const TextStyle& style);

// A row for each result that has a largest error. Empty if none has.
std::string accuracy_table(const std::vector<Result>& results);
// That table, and then in full each result that failed or was not decided.
std::string accuracy_text(const Report& report, const TextStyle& style);

// Result by result for one target. For several: a table, each result that is not a pass, and the
// disagreements.
std::string sweep_text(const Report& report, const TextStyle& style);
// Each is empty for a single target. The table has only the subjects that two targets ran, and answered
// differently.
std::string differences_table(const Report& report);
std::string disagreements_text(const Report& report, const TextStyle& style);

// One screen of findings: results that say the same thing share a line.
std::string survey_text(const Report& report, const TextStyle& style);
// Subjects against flag sets, then a witness for each cell that changed.
std::string matrix_text(const Report& report, const TextStyle& style);
// Each kernel's instructions by source line.
std::string listing_text(const Report& report, const TextStyle& style);
// The reproducibility table, and the stages of a solve.
std::string sparse_text(const Report& report, const TextStyle& style);
std::string solve_text(const Report& report, const TextStyle& style);
// A few changes in full for each cause, and a count of the rest.
std::string changes_text(const std::vector<Result>& changes, const TextStyle& style);

}  // namespace lastbit
