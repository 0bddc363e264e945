#include <algorithm>

#include "cli/session.h"
#include "probes/spread/merge.h"
#include "reports/json.h"
#include "reports/stored_text.h"

namespace lastbit::cli {
namespace {

// As the command that made it would give.
ExitStatus stored_status(const Report& report) {
  const std::string command = command_of(report);
  const bool ran_some = std::ranges::any_of(
      report.results, [](const Result& own) { return own.verdict != Verdict::unavailable; });
  return status_of(report, [&](const Result& result) {
    if (command == "targets") return contains(report.command, "--target");
    if (command == "survey" || command == "flags") return unless_beyond_model(result);
    // A routine that does not apply to a matrix matters only if nothing else ran.
    return result.verdict != Verdict::unavailable || result.matrix.empty() || !ran_some;
  });
}

void show(Session& session, const Strings& files) {
  std::vector<NamedReport> reports;
  std::vector<ExitStatus> statuses;
  for (const std::string& file : files) {
    const Report& own = reports.emplace_back(NamedReport{file, read_report(file)}).report;
    if (!own.partial && !session.has_baseline()) statuses.push_back(stored_status(own));
  }
  session.adopt(merged(std::move(reports)));
  session.finish_listing(stored_text);
  if (statuses.empty()) statuses.push_back(stored_status(session.report()));
  for (const ExitStatus status : statuses) session.note_status(status);
}

}  // namespace

Command report_command() {
  const auto files = std::make_shared<Strings>();
  return {"report",
          "Show stored reports, as text, HTML or JUnit, or merge the shards of a sweep",
          {{"REPORT", "", "Files that --json wrote", files.get(), true}},
          [files](Session& session) { show(session, *files); }};
}

}  // namespace lastbit::cli
