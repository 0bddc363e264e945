#include "cli/session.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/contraction.h"
#include "reports/survey_text.h"
#include "sparse/table.h"

namespace lastbit::cli {
namespace {

void survey(const TargetChoice& target, SweepOptions options, Report& report) {
  options.brief = true;
  const std::size_t first = report.results.size();
  sweep(target, {survey_probes()}, options, report);
  if (report.results.size() == first + 1 && report.results.back().verdict == Verdict::unavailable) return;

  std::vector<Formula> formulas = formula_catalogue();
  std::erase_if(formulas, [](const Formula& formula) { return !formula.in_survey; });
  std::vector<Formula> contractions = formulas;
  std::erase_if(contractions, [](const Formula& formula) { return !formula.is_contraction_probe(); });
  sweep_contractions(target, contractions, options, report);

  if (!options.inputs.empty() || !options.flag_sets.names.empty()) return;
  options.flag_sets = {{"no-fmad", "contract-off", "ftz", "fast-math"}};
  run_flag_matrix(target, {formulas, {}, options}, report);
  sparse::run_table(target, sparse::survey_request(options), report);
}

}  // namespace

Command survey_command() {
  return {"survey",
          "What this machine does with NaNs, casts, contraction, the main flags and sparse products",
          {},
          [](Session& session) {
            session.for_each_run([&](const TargetChoice& target, const SweepOptions& options) {
              survey(target, options, session.report());
            });
            session.finish(survey_text);
          }};
}

}  // namespace lastbit::cli
