#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "reports/text/views.h"

namespace lastbit {
namespace {

std::string short_place(const std::string& location) {
  return location.empty() ? "(no line)" : std::filesystem::path(location).filename().string();
}

Strings row_for(const Result& result) {
  const auto& line = result.as<ListingDetails>();
  Strings mnemonics;
  for (const std::string& mnemonic : line.instructions) append_once(mnemonics, mnemonic);
  for (std::string& mnemonic : mnemonics)
    mnemonic = fmt::format("{} {}", std::ranges::count(line.instructions, mnemonic), mnemonic);
  std::string place = "  " + short_place(result.location);
  for (const std::string& caller : line.inlined_at) place += ", inlined at " + short_place(caller);
  Strings notes;
  for (const Cause& cause : result.causes) notes.push_back(cause.detail);
  if (std::ranges::any_of(line.operations,
                          [](const std::string& name) { return name.starts_with("minmax"); }))
    notes.emplace_back("min/max");
  if (!result.warnings.empty()) notes.emplace_back("a later compiler stage may still fuse these");
  return {place, join(mnemonics, ", ") + (notes.empty() ? "" : "  [" + join(notes, "; ") + "]")};
}

}  // namespace

std::string listing_text(const Report& report, const TextStyle& style) {
  std::vector<Strings> rows;
  std::vector<Strings> sites;
  std::string others;
  std::string kernel;
  for (const Result& result : report.results) {
    if (result.id == "inspect.source") {
      sites.push_back({"  " + short_place(result.location), result.kernel, result.behaviour});
    } else if (result.id == "inspect.modes") {
      kernel = result.kernel;
      rows.insert(rows.end(), {{result.kernel}, {"  modes", result.behaviour}});
    } else if (result.id == "inspect.code") {
      continue;
    } else if (!result.is<ListingDetails>()) {
      others += result_text(result, style);
    } else {
      if (std::exchange(kernel, result.kernel) != result.kernel) rows.push_back({result.kernel});
      rows.push_back(row_for(result));
    }
  }
  const std::string heading =
      sites.empty() ? "" : "\nSums of two products, where the compiler may fuse either one\n";
  return target_headings(report, style) + "\n" + table(rows, style) + others + heading + table(sites, style) +
         closing_line(report, style);
}

}  // namespace lastbit
