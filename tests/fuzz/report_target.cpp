// Reports, shards and checkpoints, through to every form in which they are shown.
#include "probes/spread/spread.h"
#include "reports/compare/comparison.h"
#include "reports/html/page.h"
#include "reports/json/json.h"
#include "reports/junit.h"
#include "reports/text/text.h"
#include "support/hash.h"
#include "tests/fuzz/targets.h"

namespace lastbit::fuzz {

void report(std::string_view text) {
  Report read = report_from_json(text, "report.json");
  require(report_from_json(to_json(read), "again.json") == read, "a report reads back");
  // The seal would keep every changed tally from its parser.
  if (read.partial) {
    for (Task& task : read.partial->tasks) task.seal = hash_of(task.tally);
  }
  const Report whole = merged({{"report.json", read}});
  compare_reports(whole, whole);
  to_text(whole, {});
  require(!contains(to_html(whole), "<script") && !contains(to_junit(whole), "<script"), "text stays text");
}

}  // namespace lastbit::fuzz
