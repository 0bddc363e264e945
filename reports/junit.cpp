#include "reports/junit.h"

#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>
#include "reports/text/views.h"
#include "support/unicode.h"

namespace lastbit {
namespace {

void count(pugi::xml_node node, const char* total) {
  node.attribute(total) = node.attribute(total).as_ullong() + 1;
}

pugi::xml_node with_totals(pugi::xml_node node, const std::string& name) {
  node.append_attribute("name") = printable(name).c_str();
  for (const char* total : {"tests", "failures", "errors", "skipped"}) node.append_attribute(total) = 0;
  return node;
}

// CI systems follow a case from run to run by this name, so it does not change with the wording of the text.
std::string case_name(const Result& result) {
  Strings parts{result.id};
  if (!result.subject.empty()) parts.push_back(result.subject);
  if (!result.kernel.empty()) parts.push_back(result.kernel);
  Strings conditions;
  if (!result.matrix.empty()) append(conditions, {result.matrix, result.format});
  if (!result.target.empty()) conditions.push_back(result.target);
  if (!result.compiler.empty()) conditions.push_back(result.compiler);
  if (!result.flag_set.empty()) conditions.push_back(result.flag_set);
  if (!result.inputs.empty()) conditions.push_back(result.inputs);
  append(conditions, joined(result.range, {result.against}));
  if (result.lane) conditions.push_back(fmt::format("lane {}", *result.lane));
  std::erase(conditions, "");
  if (!conditions.empty()) parts.push_back("[" + join(conditions, ", ") + "]");
  return join(parts, "  ");
}

using Cases =
    std::vector<std::pair<const Result*, std::string>>;  // Each with the element that its case holds.

void add_suite(pugi::xml_node suite, const Cases& cases) {
  std::map<std::string, std::uint64_t> names;
  for (const auto& [result, outcome] : cases) {
    // CI systems fold cases of one name together.
    std::string name = case_name(*result);
    if (const std::uint64_t number = ++names[name]; number > 1) name += fmt::format(" ({})", number);
    pugi::xml_node own = suite.append_child("testcase");
    own.append_attribute("classname") = printable(result->id).c_str();
    own.append_attribute("name") = printable(name).c_str();
    own = own.append_child(outcome.c_str());
    own.text() = printable(result_text(*result, {})).c_str();
    if (outcome != "system-out") own.append_attribute("message") = printable(result->summary).c_str();
    if (outcome == "failure") own.append_attribute("type") = join(kinds_of(*result), ", ").c_str();
    for (const pugi::xml_node totals : {suite, suite.parent()}) {
      count(totals, "tests");
      if (outcome != "system-out") count(totals, (outcome == "skipped" ? outcome : outcome + "s").c_str());
    }
  }
}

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
  std::map<std::string, Cases> suites;
  for (std::size_t i = 0; report.changes && i < report.changes->size(); ++i)
    suites["changes from the baseline"].emplace_back(&report.changes->at(i),
                                                     outcome_of(report.changes->at(i).verdict, false));
  for (const Result& result : report.results)
    suites[result.target.empty() ? "lastbit" : result.target].emplace_back(
        &result, outcome_of(result.verdict, report.changes.has_value()));

  pugi::xml_document document;
  pugi::xml_node all = with_totals(document.append_child("testsuites"), report.command);
  all.append_attribute("time") = fmt::format("{:.3f}", report.environment.seconds).c_str();
  for (const auto& [name, cases] : suites) add_suite(with_totals(all.append_child("testsuite"), name), cases);
  std::ostringstream text;
  document.save(text, "");
  return text.str();
}

}  // namespace lastbit
