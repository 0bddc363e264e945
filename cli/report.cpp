#include <algorithm>

#include "cli/session.h"
#include "probes/spread/merge.h"
#include "reports/json.h"
#include "reports/stored_text.h"

namespace lastbit::cli {

Command report_command() {
  const auto files = std::make_shared<Strings>();
  return {"report",
          "Show stored reports, as text, HTML or JUnit, or merge the shards of a sweep",
          {{"REPORT", "", "Files that --json wrote", files.get(), true}},
          [files](Session& session) {
            std::vector<NamedReport> reports;
            for (const std::string& file : *files) reports.push_back({file, read_report(file)});
            const bool had_baseline = std::ranges::all_of(
                reports, [](const NamedReport& own) { return own.report.changes.has_value(); });
            Report report = merged(std::move(reports));
            if (!had_baseline) report.changes.reset();
            session.adopt(std::move(report));
            // What was only left out of a listing, or beyond a model, was not asked for by name.
            const bool is_sweep = contains(Strings{"sweep", "check"}, command_of(session.report()));
            session.finish(stored_text, [&](const Result& result) {
              return is_sweep || (result.verdict == Verdict::inconclusive && unless_beyond_model(result));
            });
          }};
}

}  // namespace lastbit::cli
