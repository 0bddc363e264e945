#include "reports/stored_text.h"

#include <algorithm>

#include "reports/accuracy_text.h"
#include "reports/listing_text.h"
#include "reports/matrix_text.h"
#include "reports/sparse_text.h"
#include "reports/survey_text.h"
#include "reports/targets_text.h"
#include "reports/text_report.h"

namespace lastbit {
namespace {

// "sweep", for the report of "lastbit sweep fmin.f32"; empty for one that several commands made.
std::string command_of(const Report& report) {
  const Strings words = split(report.command, ' ');
  return words.size() < 2 || contains(report.command, "; lastbit ") ? "" : words[1];
}

}  // namespace

std::string stored_text(const Report& report, const TextStyle& style) {
  const std::string command = command_of(report);
  if (report.results.empty()) return to_text(report, style);
  if (command == "survey") return survey_text(report, style);
  if (command == "sweep" || command == "check") return sweep_text(report, style);
  if (command == "sparse") return sparse_text(report, style);
  if (command == "solve") return solve_text(report, style);
  if (command == "list") return list_text(report, style);
  if (command == "targets") return usability_text(report, style);
  const auto lists_code = [](const Result& result) {
    return !result.instructions.empty() && result.verdict == Verdict::pass;
  };
  if (command == "inspect" && std::ranges::any_of(report.results, lists_code))
    return listing_text(report, style);
  const auto has_error = [](const Result& result) { return result.max_ulp.has_value(); };
  if (command == "flags")
    return std::ranges::any_of(report.results, has_error) ? accuracy_text(report, style)
                                                          : matrix_text(report, style);
  return to_text(report, style);
}

}  // namespace lastbit
