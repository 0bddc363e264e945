#include "reports/html/page.h"

#include <fmt/core.h>

#include <ranges>

#include "reports/html/sections.h"
#include "reports/text/phrases.h"
#include "support/cache.h"

namespace lastbit {

std::span<const EmbeddedFile> page_style_text();

namespace html {

Markup with_class(const char* name, const std::string& style, const Markup& contents) {
  return element(name, {{"class", style}}, contents);
}

Markup badge(Verdict verdict, const std::string& text) {
  return with_class("span", "badge " + name_of(verdict), text.empty() ? name_of(verdict) : text);
}

namespace {

constexpr std::string_view metadata =
    R"(<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">)"
    R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)";

Markup heading(const Report& report) {
  Markup counts;
  if (report.changes) {
    std::map<Verdict, std::uint64_t> changes = count_verdicts(*report.changes);
    if (const std::uint64_t changed = changes[Verdict::fail]; changed != 0 || report.changes->empty())
      counts += badge(changed == 0 ? Verdict::pass : Verdict::fail,
                      plural(changed, "change") + " from the baseline");
    if (const std::uint64_t undecided = changes[Verdict::inconclusive]; undecided != 0)
      counts += badge(Verdict::inconclusive, with_commas(undecided) + " not compared with the baseline");
  }
  const std::map<Verdict, std::uint64_t> verdicts = count_verdicts(report.results);
  for (const auto& [verdict, count] : std::views::reverse(verdicts))
    counts += badge(verdict, with_commas(count) + " " + name_of(verdict));
  const Environment& environment = report.environment;
  Markup lines;
  for (const TargetRecord& target : environment.targets)
    lines += element("li", element("b", target.name) + " " + machine_text(target));
  lines += element("li", fmt::format("lastbit {}; {}; seed {}; {:.1f} s", environment.version,
                                     environment.date, environment.seed, environment.seconds));
  Markup warnings;
  for (const std::string& warning : report.warnings) warnings += with_class("p", "warning", warning);
  return with_class("div", "top", element("h1", "lastbit") + with_class("p", "counts", counts)) +
         with_class("pre", "command", report.command) + with_class("ul", "machines", lines) + warnings;
}

}  // namespace
}  // namespace html

bool is_report_page(std::string_view start) {
  return start.starts_with("<!DOCTYPE html>") &&
         contains(start, std::string(html::metadata) + "<title>lastbit ");
}

std::string to_html(const Report& report) {
  struct Section {
    const char* id;
    const char* title;
    Markup contents;
  };
  Markup links;
  Markup sections;
  for (const Section& section :
       {Section{"findings", "Findings", html::findings(report)},
        {"matrix", "Targets and flag sets", html::matrices(with_short_names(report))},
        {"map", "Where the mismatches lie", html::mismatch_maps(report)},
        {"errors", "Error against input", html::error_charts(report)},
        {"sums", "The order of each sum", html::sum_trees(report)},
        {"reproducibility", "Reproducibility", html::reproducibility(report)},
        {"launch", "The first diverging launch", html::diverging_launches(with_short_names(report))},
        {"modules", "Through the model", html::module_charts(with_short_names(report))}}) {
    if (section.contents.empty()) continue;
    links += element("a", {{"href", std::string("#") + section.id}}, section.title);
    sections +=
        element("section", {{"id", section.id}}, element("h2", section.title) + section.contents) + "\n";
  }
  const Markup body =
      element("header", html::heading(report) + element("nav", links)) + "\n" + element("main", sections);
  return fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head>{}{}<style>{}</style></head>\n{}</html>\n",
                     html::metadata, element("title", report.command).str(), page_style_text().front().text,
                     element("body", body).str());
}

}  // namespace lastbit
