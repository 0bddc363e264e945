#include "reports/text/survey.h"
#include "cli/sweep_arguments.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/contraction/contraction.h"
#include "probes/engine/disagreements.h"
#include "sparse/table.h"

namespace lastbit::cli {
namespace {

std::vector<Formula> survey_formulas(bool (*wanted)(const Formula&)) {
  std::vector<Formula> formulas = formula_catalogue();
  std::erase_if(formulas, [&](const Formula& formula) { return !formula.in_survey || !wanted(formula); });
  return formulas;
}

std::vector<Formula> contractions() {
  return survey_formulas([](const Formula& formula) { return formula.is_contraction_probe(); });
}

void survey(const TargetChoice& target, SweepOptions options, Report& report) {
  options.brief = true;
  const std::size_t first = report.results.size();
  sweep(target, {survey_probes()}, options, report);
  if (report.results.size() == first + 1 && report.results.back().verdict == Verdict::unavailable) return;
  sweep_contractions(target, contractions(), options, report);

  if (!options.inputs.empty() || !options.flag_sets.names.empty()) return;
  options.flag_sets = {{"no-fmad", "contract-off", "ftz", "fast-math"}};
  run_flag_matrix(target,
                  {survey_formulas([](const Formula& formula) { return formula.in_matrix; }), {}, options},
                  report);
  if (target.kind != TargetKind::amdgpu) sparse::run_table(target, sparse::survey_request(options), report);
}

}  // namespace

Command survey_command() {
  const auto reproducers = std::make_shared<ReproducerFolder>();
  return {"survey",
          "What this machine does with NaNs, casts, contraction, the main flags and sparse products",
          {reproducers->argument()},
          [reproducers](Session& session) {
            reproducers->prepare();
            for_each_run(session.targets(), session.sweep_options(),
                         [&](const TargetChoice& target, const SweepOptions& options) {
                           survey(target, options, session.report());
                         });
            find_disagreements(session.targets(), {survey_probes()}, contractions(), session.sweep_options(),
                               session.report());
            reproducers->write(session.targets(), {{survey_probes()}, contractions()}, session.report());
            session.finish(survey_text, unless_beyond_model);
          }};
}

}  // namespace lastbit::cli
