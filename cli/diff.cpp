#include <fmt/core.h>

#include "cli/session.h"
#include "reports/changes_text.h"
#include "reports/comparison.h"
#include "reports/json.h"

namespace lastbit::cli {

Command diff_command() {
  const auto files = std::make_shared<std::array<std::string, 2>>();
  return {
      "diff",
      "What changed from one report to another",
      {{"A", "", "The earlier report", &files->front(), true},
       {"B", "", "The later report", &files->back(), true}},
      [files](Session& session) {
        const Report before = read_report(files->front());
        const std::vector<Result> changes = changes_between(before, read_report(files->back()));
        session.report().results = changes;
        if (changes.empty()) {
          session.report().results = {
              {.id = "diff",
               .verdict = Verdict::pass,
               .summary = fmt::format("No change in {}.", plural(before.results.size(), "result"))}};
        }
        session.finish([&](const Report&, const TextStyle& style) { return changes_text(changes, style); });
      }};
}

}  // namespace lastbit::cli
