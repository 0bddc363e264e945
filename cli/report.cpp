#include "cli/session.h"
#include "probes/spread/merge.h"
#include "reports/json/json.h"
#include "reports/text/stored.h"

namespace lastbit::cli {
namespace {

void show(Session& session, const Strings& files) {
  std::vector<NamedReport> reports;
  for (const std::string& file : files) {
    const Report& own = reports.emplace_back(NamedReport{file, read_report(file)}).report;
    // Once joined, one report's baseline would seem to accept what another left undecided.
    if (!own.partial && !session.has_baseline()) session.note_status(status_of(own));
  }
  session.adopt(merged(std::move(reports)));
  session.finish(stored_text);
}

}  // namespace

Command report_command() {
  const auto files = std::make_shared<Strings>();
  return {"report",
          "Show stored reports, as text, HTML or JUnit, or merge the shards of a sweep",
          {{"REPORT", "FILE", "Files that --json wrote", files.get(), true}},
          [files](Session& session) { show(session, *files); },
          {}};
}

}  // namespace lastbit::cli
