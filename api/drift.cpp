// `record`, `repeat`, `diff`, `bisect`, `find-nan` and `invariance`: the user's programs and data.
#include "api/session.h"
#include "drift/bisect/bisect.h"
#include "drift/programs/commands.h"
#include "drift/recording/diagnosis.h"
#include "reports/compare/comparison.h"
#include "reports/json/json.h"

namespace lastbit::api {
namespace {

using drift::DataFile;
using drift::FileKind;

Report finished_report(const DataFile& file) {
  Report report = read_report(file.path, file.name);
  if (report.partial && report.partial->is_checkpoint)
    throw InputError("'{}' is a checkpoint; 'lastbit report' makes a report of it", file.name);
  return report;
}

Strings named_program(const Strings& words) {
  if (words.empty()) throw InputError("name a program to run, after --");
  return words;
}

Command watched_command(const WatchedRun& run, const Session& session) {
  return {.words = named_program(run.program), .limit = session.timeout_or(1e9), .streams = run.streams};
}

}  // namespace

void carry_out(const Record& request, Session& session) {
  drift::record(watched_command(request.run, session), request.is_of_caller, request.file,
                drift::recorded_range(request.run.steps, request.run.launches), session.report);
}

void carry_out(const FindNan& request, Session& session) {
  drift::find_nan(watched_command(request.run, session),
                  drift::recorded_range(request.run.steps, request.run.launches), !request.runs_once,
                  session.options.supervision.on_progress, session.report);
}

void carry_out(const Repeat& request, Session& session) {
  const Command command{
      .words = named_program(request.program), .input = request.input, .limit = session.timeout_or(600)};
  drift::repeat({{command, request.outputs, drift::data_options(request.data)},
                 request.runs ? std::optional<unsigned>(runs_range.checked(*request.runs)) : std::nullopt,
                 request.is_input_partial,
                 session.options.supervision.on_progress},
                session.report);
}

void carry_out(const Diff& request, Session& session) {
  const drift::DataOptions options = drift::data_options(request.data);
  const DataFile a(request.before, options.type.has_value());
  const DataFile b(request.after, options.type.has_value());
  require_options_apply(a, b, options);
  if (a.kind == FileKind::report || b.kind == FileKind::report) {
    const Report before = finished_report(a);
    diff_reports(before, finished_report(b), session.report);
  } else if (a.kind == FileKind::recording || b.kind == FileKind::recording) {
    const drift::Recording before = drift::read_recording(a.path, a.name);
    drift::diff_recordings(before, drift::read_recording(b.path, b.name), session.report);
  } else {
    for (const drift::Comparison& comparison : compare_data(a, b, options))
      session.report.results.push_back(diff_result(comparison));
  }
}

void carry_out(const Invariance& request, Session& session) {
  if (session.targets.size() > 1) throw InputError("invariance takes one --target");
  drift::check_invariance(request, session.targets.front(), session.options.seed,
                          {session.timeout_or(python_timeout), session.options.supervision.on_progress},
                          session.report);
}

void carry_out(const Bisect& request, Session& session) {
  if (session.targets.size() > 1) throw InputError("bisect takes one --target and one --compiler");
  drift::bisect(
      {request.good, request.bad, request.build, request.run, session.options.flags, request.outputs,
       drift::data_options(request.data), static_cast<unsigned>(runs_range.checked(request.runs)),
       session.timeout_or(600), session.targets.front(), session.options.supervision.on_progress},
      session.report);
}

}  // namespace lastbit::api
