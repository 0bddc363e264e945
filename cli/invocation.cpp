// Carries out a parsed command, for the program and for the Python package alike.
#include "cli/console.h"
#include "reports/json/json.h"

namespace lastbit::cli {
namespace {

api::Status exit_status(const Report& report, const Invocation& invocation) {
  using api::Status;
  Status status = api::status_of(report);
  const auto* merge = std::get_if<api::Merge>(&invocation.request);
  if (merge == nullptr || !invocation.options.baseline.empty()) return status;
  // Once joined, one report's baseline would seem to accept what another left undecided.
  for (const NamedReport& part : merge->reports) {
    const Status own = part.report.partial ? Status::success : api::status_of(part.report);
    if (own == Status::failed || status == Status::success) status = own;
  }
  return status;
}

}  // namespace

Outcome carry_out(Invocation& invocation) {
  if (auto* merge = std::get_if<api::Merge>(&invocation.request)) {
    for (NamedReport& part : merge->reports) part.report = read_report(part.name);
  }
  Outcome outcome{api::run(invocation.request, invocation.options)};
  if (outcome.report == Report()) return outcome;
  outcome.status = exit_status(outcome.report, invocation);
  outcome.failure = write_output_files(invocation.outputs, outcome.report);
  return outcome;
}

}  // namespace lastbit::cli
