#include "reports/text/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace lastbit {
namespace {

std::string painted(std::string_view text, std::string_view code, const TextStyle& style) {
  return style.colour ? fmt::format("\033[{}m{}\033[0m", code, text) : std::string(text);
}

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return plain;
}

}  // namespace

std::string wrap(std::string_view lead, std::size_t indent, std::string_view text, const TextStyle& style) {
  const std::size_t room = std::max(style.width, indent + 30) - indent;
  const std::string plain = printable(text);
  std::string_view rest = plain;
  std::string lines(lead);
  while (rest.size() > room) {
    const std::size_t before = rest.rfind(' ', room);
    const std::size_t cut = before == std::string_view::npos ? rest.find(' ') : before;
    if (cut == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", trim(rest.substr(0, cut)), "", indent);
    rest = trim(rest.substr(cut));
  }
  return fmt::format("{}{}\n", lines, rest);
}

std::string verdict_line(Verdict verdict, std::string_view text, const TextStyle& style) {
  static constexpr std::array colours{"32", "33", "2", "35", "1;31"};
  const std::string name = name_of(verdict);
  const std::string lead = painted(name, colours.at(static_cast<unsigned>(verdict)), style);
  const std::size_t indent = std::max(verdict_column, name.size() + 2);
  return wrap(lead + std::string(indent - name.size(), ' '), indent, text, style);
}

std::string table(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // A row's last cell may run on without widening its column.
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string target_heading(const TargetRecord& target, const TextStyle& style) {
  return painted(printable(fmt::format("{}: {}", target.name, machine_text(target))), "1", style) + "\n";
}

std::string warnings_text(const Report& report, const TextStyle& style) {
  std::string text;
  for (const std::string& warning : report.warnings)
    text += wrap("warning: ", verdict_column, warning, style);
  return text;
}

std::string closing_line(const Report& report, const TextStyle& style) {
  std::string warnings = warnings_text(report, style);
  if (!report.reproducers.empty()) {
    const auto shown = std::ranges::count(report.reproducers, std::optional(true), &Reproducer::shown);
    warnings +=
        wrap("", 0,
             fmt::format("Wrote {} in {}; {} ran here and showed the finding.",
                         plural(report.reproducers.size(), "reproducer"),
                         std::filesystem::path(report.reproducers[0].file).parent_path().string(), shown),
             style);
  }
  Strings parts;
  for (const auto& [verdict, count] : count_verdicts(report.results)) {
    parts.push_back(fmt::format("{} {}", with_commas(count), name_of(verdict)));
  }
  return warnings + fmt::format("{} in {:.1f} s{}{}.\n", plural(report.results.size(), "result"),
                                report.environment.seconds, parts.empty() ? "" : ": ", join(parts, ", "));
}

}  // namespace lastbit
