#include <fmt/core.h>

#include "cli/program_options.h"
#include "drift/recording/diagnosis.h"
#include "reports/compare/comparison.h"
#include "reports/json/json.h"
#include "reports/text/changes.h"
#include "reports/text/results.h"

namespace lastbit::cli {
namespace {

using drift::DataFile;
using drift::FileKind;

void diff_stored(const DataFile& a, const DataFile& b, Session& session) {
  const Report before = read_report(a.path, a.name);
  const Report after = read_report(b.path, b.name);
  for (const auto& [report, file] : {std::pair{&before, &a}, {&after, &b}}) {
    if (report->partial && report->partial->is_checkpoint)
      throw InputError(
          fmt::format("'{}' is a checkpoint; 'lastbit report' makes a report of it", file->name));
  }
  diff_reports(before, after, session.report());
  session.finish([](const Report& report, const TextStyle& style) {
    return warnings_text(report, style) + changes_text(report.results, style);
  });
}

void diff(const DataFile& a, const DataFile& b, const drift::DataOptions& options, Session& session) {
  const auto either_is = [&](FileKind kind) { return a.kind == kind || b.kind == kind; };
  require_options_apply(a, b, options);
  if (either_is(FileKind::report)) return diff_stored(a, b, session);
  if (either_is(FileKind::recording)) {
    const drift::Recording before = drift::read_recording(a.path, a.name);
    drift::diff_recordings(before, drift::read_recording(b.path, b.name), session.report());
  } else {
    for (const drift::Comparison& comparison : compare_data(a, b, options))
      session.report().results.push_back(diff_result(comparison));
  }
  session.finish(to_text);
}

}  // namespace

Command diff_command() {
  const auto files = std::make_shared<std::array<std::string, 2>>();
  const auto given = std::make_shared<DataArguments>();
  std::vector<Argument> arguments = given->arguments();
  arguments.insert(arguments.begin(), {{"A", "FILE", "The earlier file", &files->front(), true},
                                       {"B", "FILE", "The later file", &files->back(), true}});
  return {"diff", "How two reports, recordings, arrays (.npy, .npz, safetensors, raw) or logs differ",
          arguments,
          [files, given](Session& session) {
            const drift::DataOptions options = given->options();
            const DataFile first(files->front(), options.type.has_value());
            diff(first, {files->back(), options.type.has_value()}, options, session);
          },
          /*uses=*/{}};
}

}  // namespace lastbit::cli
