// `survey`: a little of each kind of probe, in stages that each have a worker.
#include <algorithm>
#include <future>

#include "api/session.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/engine/row_sweep.h"
#include "probes/reproducer/reproducers.h"
#include "sparse/table.h"
#include "support/parallel.h"

namespace lastbit::api {
namespace {

using Stage = std::function<void(const SweepOptions&, Report&)>;

std::vector<Formula> survey_formulas(bool (*wanted)(const Formula&)) {
  std::vector<Formula> formulas = formula_catalogue();
  std::erase_if(formulas, [&](const Formula& formula) { return !formula.in_survey || !wanted(formula); });
  return formulas;
}

Report report_of(const Stage& stage, const SweepOptions& options) {
  Report report;
  stage(options, report);
  return report;
}

// A cold stage mostly waits for one or two compilations, so with many threads they all start at once. If the
// target cannot be used, only the first stage's report comes back.
std::vector<Report> run_stages(const std::vector<Stage>& stages, const SweepOptions& options, bool at_once) {
  SweepOptions unseen = options;
  unseen.supervision.on_progress = nullptr;
  std::vector<std::future<Report>> early;
  for (std::size_t i = 0; at_once && i < stages.size(); ++i)
    early.push_back(i == 0 ? std::async(std::launch::deferred, report_of, stages[i], options)
                           : std::async(std::launch::async, report_of, stages[i], unseen));
  std::vector<Report> reports(stages.size());
  for (std::size_t i = 0; i < early.size(); ++i) reports[i] = early[i].get();
  for (std::size_t i = 0; i < stages.size(); ++i) {
    // A GPU may have had no room for several processes, or be set to take only one.
    if (!at_once || std::ranges::count(reports[i].results, Verdict::unavailable, &Result::verdict) > 0)
      reports[i] = report_of(stages[i], options);
    if (reports[0].results.size() == 1 && reports[0].results[0].verdict == Verdict::unavailable)
      return {reports[0]};
  }
  return reports;
}

void survey(const TargetChoice& target, const ProbeSet& probes, SweepOptions options, Report& report) {
  options.brief = true;
  const auto sweep_of = [&](const ProbeSet& own) -> Stage {
    return [&target, own](const SweepOptions& with, Report& into) { sweep(target, own, with, into); };
  };
  const bool at_once = target.threads >= many_threads;
  const bool is_whole = options.inputs.empty() && options.flag_sets.names.empty();
  const bool has_sparse = is_whole && !target.backend->is_model();
  std::vector<Stage> stages{sweep_of({probes.selections}), sweep_of({.formulas = probes.formulas})};
  if (has_sparse && (target.is_automatic() || target.backend->language == Language::cuda))
    stages.push_back(sweep_of({.rows = select_rows("mma.*", "*")}));
  if (is_whole) {
    stages.emplace_back([&](SweepOptions with, Report& into) {
      with.flag_sets = {{"no-fmad", "contract-off", "ftz", "fast-math"}};
      run_flag_matrix(target, {survey_formulas([](const Formula& own) { return own.in_matrix; }), {}, with},
                      into);
    });
  }
  // The sparse routines are timed, so only their compilation can overlap the rest.
  if (has_sparse && at_once) {
    stages.emplace_back([&](const SweepOptions& with, Report& /*into*/) {
      sparse::TableRequest request = sparse::survey_request(with);
      request.only_compiles = true;
      Report ignored;
      sparse::run_table(target, request, ignored);
    });
  }
  const std::vector<Report> parts = run_stages(stages, options, at_once);
  for (const Report& part : parts) {
    append(report.results, part.results);
    append(report.warnings, part.warnings);
    append_each_once(report.environment.targets, part.environment.targets);
  }
  if (has_sparse && parts.size() > 1) sparse::run_table(target, sparse::survey_request(options), report);
}

}  // namespace

void carry_out(const Survey& /*request*/, Session& session) {
  const ProbeSet probes{{survey_probes()}, survey_formulas([](const Formula& formula) {
                          return formula.is_contraction_probe();
                        })};
  prepare_reproducer_folder(session.given.reproducer_folder);
  for_each_run(session.targets, session.options, [&](const TargetChoice& target, const SweepOptions& own) {
    survey(target, probes, own, session.report);
  });
  find_disagreements(session.targets, probes, session.options, session.report);
  write_reproducers(session.given.reproducer_folder, session.targets, probes, session.report);
  session.excuse_unless(unless_beyond_model);
}

}  // namespace lastbit::api
