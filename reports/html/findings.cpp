// Each result that is not a plain pass, worst first, with its causes and witnesses.
#include <fmt/core.h>

#include <algorithm>

#include "reports/html/sections.h"
#include "reports/text/phrases.h"

namespace lastbit::html {
namespace {

constexpr std::size_t most_unfolded = 12;

Markup fact(const char* name, const std::string& text, const char* kind = "span") {
  return text.empty() ? Markup() : element("dt", name) + element("dd", element(kind, text));
}

Markup facts(const Markup& rows) { return rows.empty() ? rows : element("dl", rows); }

Markup cause_block(const Result& result, const Cause& cause) {
  return with_class(
      "div", "cause",
      facts(fact("Where", cause.location, "code")) +
          (cause.witness ? witness_table(result, *cause.witness) : Markup()) +
          facts(fact("Affects", affected_text(result, cause)) + element("dt", "Cause") +
                element("dd", element("b", capitalised(phrase_for(cause.kind)) + ". ") +
                                  as_sentence(cause.detail)) +
                fact("Evidence", evidence_sentence(result, cause)) + fact("Flags", cause.flags, "code") +
                fact("Allowed", as_sentence(cause.allowed_by)) + fact("Fix", as_sentence(cause.remedy))));
}

Markup card(const Result& result, const std::string& anchor, bool is_unfolded) {
  constexpr std::array sources{"Measured on this hardware", "Modelled, not run on the hardware",
                               "Read from the code, not run"};
  const std::string evidence = result.evidence ? sources.at(static_cast<unsigned>(*result.evidence)) : "";
  Markup rows = fact("Source", evidence) +
                fact("Bound", result.as<FunctionDetails>().bound + result.as<ComparisonDetails>().bound) +
                fact("Other", result.as<ComparisonDetails>().against_build) +
                fact("Largest", largest_errors_text(result)) + fact("Holds", holds_text(result)) +
                fact("Behaviour", behaviour_text(result)) +
                fact("Built with", result.flags.value_or(""), "code") +
                fact("Commit", result.as<DriftDetails>().commit, "code") +
                fact("Where", result.causes.empty() ? result.location : "", "code") +
                fact("Exact", result.as<ExplainDetails>().exact, "code");
  for (const std::string& match : result.as<ExplainDetails>().matches.value_or(Strings{}))
    rows += fact("Fits", match, "code");
  rows += fact("To pin it", result.as<ExplainDetails>().pin, "code") +
          fact("Code", join(result.as<ListingDetails>().instructions, "; "), "code");
  for (const std::string& warning : result.warnings) rows += fact("Warning", as_sentence(warning));
  const auto& drift = result.as<DriftDetails>();
  Markup body =
      facts(fact("In", place_text(drift), "code") + fact("Called at", join(drift.stack, "\n"), "code") +
            fact("Size", size_text(drift)) + fact("Spread", echoes_text(drift)));
  for (const Cause& cause : result.causes) body += cause_block(result, cause);
  if (result.causes.empty() && !result.witnesses.empty())
    body += witness_table(result, result.witnesses.front());
  Result named = result;
  named.kernel = short_name(result.kernel);
  if (named.kernel != result.kernel) rows += fact("Full name", result.kernel, "code");
  const Markup summary = badge(result.verdict) + with_class("code", "title", heading_of(named)) +
                         with_class("span", "sentence", result.summary);
  return element("details",
                 {{"class", "finding " + name_of(result.verdict)},
                  {"id", anchor},
                  {"open", is_unfolded ? "open" : ""}},
                 element("summary", summary) + with_class("div", "body", body + facts(rows))) +
         "\n";
}

Markup surprises(const Report& report) {
  Markup all;
  for (const TargetRecord& target :
       report.made_by == Maker::survey ? report.environment.targets : std::vector<TargetRecord>{}) {
    std::vector<Result> own = report.results;
    std::erase_if(own, [&](const Result& result) { return result.target != target.name; });
    Markup items;
    for (const std::string& surprise : surprises_in(own)) items += element("li", surprise);
    if (!items.empty()) all += element("h3", "Worth knowing on " + target.name) + element("ul", items);
  }
  return all;
}

Markup disagreements(const Report& report) {
  Markup items;
  for (const Disagreement& one : report.disagreements) {
    items +=
        element("li", element("code", std::string(trim(one.id + " " + one.subject + " " + one.flag_set))) +
                          fmt::format(", on {}: {}", one.what, one.text));
  }
  return items.empty() ? items : element("h3", "Where the targets disagree") + element("ul", items);
}

}  // namespace

bool is_finding(const Result& result) {
  if (result.verdict == Verdict::unavailable) return could_not_run(result);
  return result.verdict != Verdict::pass || !result.causes.empty() || !result.warnings.empty() ||
         result.is<ExplainDetails>();
}

std::string anchor_of(const Report& report, const Result& result) {
  return fmt::format("result-{}", &result - report.results.data());
}

Markup findings(const Report& report) {
  Markup all = surprises(report);
  std::size_t unfolded = 0;
  if (report.changes && !report.changes->empty()) {
    all += element("h3", "Changes from the baseline");
    for (const Result& change : *report.changes) all += card(change, "", unfolded++ < most_unfolded);
    all += element("h3", "This run");
  }
  std::vector<const Result*> found;
  for (const Result& result : report.results) {
    if (is_finding(result)) found.push_back(&result);
  }
  std::ranges::stable_sort(found, std::greater(), &Result::verdict);
  // A long list of what is permitted would bury the rest of the page.
  Markup lesser;
  std::size_t folded = 0;
  for (const Result* result : found) {
    const bool is_grave = result->verdict >= Verdict::inconclusive;
    const bool is_folded = !is_grave && found.size() > most_unfolded;
    const bool is_open = (is_grave || found.size() <= 3) && unfolded++ < most_unfolded;
    (is_folded ? lesser : all) += card(*result, anchor_of(report, *result), is_open);
    folded += is_folded ? 1 : 0;
  }
  if (folded == found.size()) {
    all += element("p", found.empty()
                            ? fmt::format("Nothing to report in {}.", plural(report.results.size(), "result"))
                            : "Nothing failed, and nothing was left undecided.");
  }
  if (folded > 0) {
    all += with_class(
        "details", "more",
        element("summary", plural(folded, "result") + " with a permitted difference or a note, or not run") +
            lesser);
  }
  return all + disagreements(report);
}

}  // namespace lastbit::html
