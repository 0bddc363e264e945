// Pieces that every text report shares: wrapping, colour, tables, the heading and the closing line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/text/text.h"

namespace lastbit {

// The column at which text after a verdict starts.
inline constexpr std::size_t verdict_column = 9;

// Lines of at most the style's width, broken at spaces. The first starts with `lead`, which shows as `indent`
// columns; the others are indented that far. Control characters in the text become spaces.
std::string wrap(std::string_view lead, std::size_t indent, std::string_view text, const TextStyle& style);

// Wrapped text that follows a verdict.
std::string verdict_line(Verdict verdict, std::string_view text, const TextStyle& style);

// A line of a finding, such as "Cause:     ...". Empty if the text is. `mark` goes in the verdict's column.
std::string labelled(std::string_view label, std::string_view text, const TextStyle& style,
                     std::string_view mark = "");

// Rows with their columns aligned. To fit the style's width, it wraps the widest columns; if that is not
// enough, the remaining columns follow in a second table, beside the first column again.
std::string table(const std::vector<Strings>& rows, const TextStyle& style);

std::string target_heading(const TargetRecord& target, const TextStyle& style);
std::string warnings_text(const Report& report, const TextStyle& style);
// The report's warnings, then "12 results in 1.2 s: 10 pass, 2 allowed."
std::string closing_line(const Report& report, const TextStyle& style);

}  // namespace lastbit
