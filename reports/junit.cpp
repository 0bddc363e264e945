#include "reports/junit.h"

#include <fmt/core.h>

#include "reports/markup.h"
#include "reports/text/results.h"

namespace lastbit {
namespace {

struct Suite {
  std::map<std::string, std::uint64_t> counts;  // By the element that a case holds.
  std::map<std::string, std::uint64_t> names;
  std::uint64_t tests = 0;
  Markup cases;

  void add(const Result& result, const char* outcome) {
    // CI systems fold cases of one name together.
    std::string name = title_of(result);
    if (const std::uint64_t number = ++names[name]; number > 1) name += fmt::format(" ({})", number);
    Attributes attributes;
    if (outcome != std::string_view("system-out")) attributes = {{"message", result.summary}};
    if (outcome == std::string_view("failure")) attributes.emplace_back("type", join(kinds_of(result), ", "));
    cases += element("testcase", {{"classname", result.id}, {"name", name}},
                     element(outcome, attributes, result_text(result, {}))) +
             "\n";
    ++counts[outcome];
    ++tests;
  }

  Attributes totals(const std::string& name) {
    return {{"name", name},
            {"tests", std::to_string(tests)},
            {"failures", std::to_string(counts["failure"])},
            {"errors", std::to_string(counts["error"])},
            {"skipped", std::to_string(counts["skipped"])}};
  }
};

const char* outcome_of(Verdict verdict, bool has_baseline) {
  if (verdict == Verdict::unavailable) return "skipped";
  if (has_baseline || verdict <= Verdict::allowed) return "system-out";
  return verdict == Verdict::fail ? "failure" : "error";
}

}  // namespace

bool is_junit_report(std::string_view start) {
  const Strings lines = lines_of(start);
  return lines.size() > 1 && lines[0].starts_with("<?xml ") &&
         lines[1].starts_with("<testsuites name=\"lastbit ");
}

std::string to_junit(const Report& report) {
  std::map<std::string, Suite> suites;
  for (const Result& change : report.changes.value_or(std::vector<Result>{}))
    suites["changes from the baseline"].add(change, outcome_of(change.verdict, false));
  for (const Result& result : report.results)
    suites[result.target.empty() ? "lastbit" : result.target].add(
        result, outcome_of(result.verdict, report.changes.has_value()));
  Suite all;
  for (auto& [name, suite] : suites) {
    all.tests += suite.tests;
    for (const auto& [outcome, count] : suite.counts) all.counts[outcome] += count;
    all.cases += element("testsuite", suite.totals(name), "\n" + suite.cases) + "\n";
  }
  Attributes attributes = all.totals(report.command);
  attributes.emplace_back("time", fmt::format("{:.3f}", report.environment.seconds));
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         element("testsuites", attributes, "\n" + all.cases).str() + "\n";
}

}  // namespace lastbit
