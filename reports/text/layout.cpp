#include "reports/text/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace lastbit {
namespace {

std::string painted(std::string_view text, std::string_view code, const TextStyle& style) {
  return style.colour ? fmt::format("\033[{}m{}\033[0m", code, text) : std::string(text);
}

std::string on_one_line(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return plain;
}

// A word that is longer than the room gets a line of its own.
Strings broken_into_lines(std::string_view text, std::size_t room) {
  const std::string plain = on_one_line(text);
  std::string_view rest = plain;
  Strings lines;
  while (rest.size() > room) {
    const std::size_t start = std::min(rest.find_first_not_of(' '), rest.size());
    const std::size_t before = rest.rfind(' ', room);
    const std::size_t cut =
        before == std::string_view::npos || before < start ? rest.find(' ', start) : before;
    if (cut == std::string_view::npos) break;
    lines.push_back(std::string(start, ' ').append(trim(rest.substr(0, cut))));
    rest = trim(rest.substr(cut));
  }
  lines.emplace_back(rest);
  return lines;
}

constexpr std::size_t column_gap = 2;
using Widths = std::vector<std::size_t>;

std::size_t total_of(const Widths& widths) {
  return std::accumulate(widths.begin(), widths.end(), column_gap * (widths.size() - 1));
}

// A row of one cell is a heading, and widens no column.
Widths widths_within(const std::vector<Strings>& rows, std::size_t room) {
  Widths widths(1);
  Widths least(1);
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    least.resize(widths.size());
    for (std::size_t i = 0; row.size() > 1 && i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
      // Short phrases stay whole, except in the first row, which names the columns.
      for (const std::string& line : broken_into_lines(row[i], &row == rows.data() ? 1 : 20))
        least[i] = std::max(least[i], line.size());
    }
  }
  while (total_of(widths) > room) {
    std::size_t loosest = 0;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] - least[i] > widths[loosest] - least[loosest]) loosest = i;
    }
    if (widths[loosest] == least[loosest]) break;
    --widths[loosest];
  }
  return widths;
}

std::string row_text(const Strings& row, const Widths& widths) {
  Strings lines;
  std::size_t column = 0;
  for (std::size_t i = 0; i < row.size(); column += widths[i++] + column_gap) {
    const Strings own = broken_into_lines(row[i], widths[i]);
    lines.resize(std::max(lines.size(), own.size()));
    for (std::size_t line = 0; line < own.size(); ++line)
      lines[line] = fmt::format("{:<{}}{}", lines[line], column, own[line]);
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

}  // namespace

std::string wrap(std::string_view lead, std::size_t indent, std::string_view text, const TextStyle& style) {
  const Strings lines = broken_into_lines(text, std::max(style.width, indent + 30) - indent);
  return fmt::format("{}{}\n", lead, join(lines, "\n" + std::string(indent, ' ')));
}

std::string verdict_line(Verdict verdict, std::string_view text, const TextStyle& style) {
  static constexpr std::array colours{"32", "33", "2", "35", "1;31"};
  const std::string name = name_of(verdict);
  const std::string lead = painted(name, colours.at(static_cast<unsigned>(verdict)), style);
  const std::size_t indent = std::max(verdict_column, name.size() + 2);
  return wrap(lead + std::string(indent - name.size(), ' '), indent, text, style);
}

std::string labelled(std::string_view label, std::string_view text, const TextStyle& style,
                     std::string_view mark) {
  const std::string lead = fmt::format("{:>{}} {:<11}", mark, verdict_column - 1, std::string(label) + ":");
  return text.empty() ? "" : wrap(lead, lead.size(), text, style);
}

std::string table(const std::vector<Strings>& rows, const TextStyle& style) {
  const Widths widths = widths_within(rows, style.width);
  Widths fitting = widths;
  while (fitting.size() > 2 && total_of(fitting) > style.width) fitting.pop_back();
  std::string text;
  std::vector<Strings> rest;
  for (const Strings& row : rows) {
    const auto end = row.begin() + static_cast<std::ptrdiff_t>(std::min(row.size(), fitting.size()));
    text += row_text({row.begin(), end}, row.size() == 1 ? Widths{style.width} : fitting);
    if (end != row.end()) rest.push_back(joined({row.front()}, {end, row.end()}));
  }
  return rest.empty() ? text : text + "\n" + table(rest, style);
}

std::string target_heading(const TargetRecord& target, const TextStyle& style) {
  const Strings lines =
      broken_into_lines(fmt::format("{}: {}", target.name, machine_text(target)), style.width);
  return painted(join(lines, "\n"), "1", style) + "\n";
}

std::string warnings_text(const Report& report, const TextStyle& style) {
  std::string text;
  for (const std::string& warning : report.warnings)
    text += wrap("Warning: ", verdict_column, warning, style);
  return text;
}

std::string closing_line(const Report& report, const TextStyle& style) {
  std::string warnings = warnings_text(report, style);
  if (!report.reproducers.empty()) {
    const auto shown = std::ranges::count(report.reproducers, std::optional(true), &Reproducer::shown);
    warnings +=
        wrap("", 0,
             fmt::format("Wrote {} in {}; {} built and ran here, and showed the finding.",
                         plural(report.reproducers.size(), "reproducer"),
                         std::filesystem::path(report.reproducers[0].file).parent_path().string(), shown),
             style);
  }
  Strings parts;
  for (const auto& [verdict, count] : count_verdicts(report.results)) {
    parts.push_back(fmt::format("{} {}", with_commas(count), name_of(verdict)));
  }
  return "\n" + warnings +
         wrap("", 0,
              fmt::format("{} in {:.1f} s{}{}.", plural(report.results.size(), "result"),
                          report.environment.seconds, parts.empty() ? "" : ": ", join(parts, ", ")),
              style);
}

}  // namespace lastbit
