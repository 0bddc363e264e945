// The ways to show results as text, among which to_text chooses.
#pragma once

#include <string>
#include <vector>

#include "reports/text/layout.h"
#include "reports/text/phrases.h"

namespace lastbit {

// One result with its causes and examples, after an empty line.
std::string result_text(const Result& result, const TextStyle& style);
// The same for several. Those that would read the same share one block, under all their headings.
std::string findings_text(const std::vector<Result>& results, const TextStyle& style);
std::string causes_text(const Result& result, const TextStyle& style);

// The headings of the targets that ran.
std::string target_headings(const Report& report, const TextStyle& style);

// Result by result.
std::string results_text(const Report& report, const TextStyle& style);
// A row for each entry of `list`, and for each target of `targets`.
std::string list_text(const Report& report, const TextStyle& style);
std::string usability_text(const Report& report, const TextStyle& style);

// A row for each result that has a largest error. Empty if none has.
std::string accuracy_table(const std::vector<Result>& results, const TextStyle& style);
// That table, and then in full each result that failed or was not decided.
std::string accuracy_text(const Report& report, const TextStyle& style);

// Result by result for one target. For several: a table, each result that is not a pass, and the
// disagreements.
std::string sweep_text(const Report& report, const TextStyle& style);
// Each is empty for a single target. The table has only the subjects that two targets ran, and answered
// differently.
std::string differences_table(const Report& report, const TextStyle& style);
std::string disagreements_text(const Report& report, const TextStyle& style);

// What is surprising, then tables in which results that say the same thing share a row.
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
// The last line of a comparison with a baseline.
std::string changes_line(const std::vector<Result>& changes, const TextStyle& style);

}  // namespace lastbit
