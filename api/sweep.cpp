// `survey`, `sweep` and `check`.
#include "probes/engine/sweep.h"
#include <fmt/core.h>
#include "api/session.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/reproducer/reproducers.h"
#include "probes/spread/spread.h"
#include "sparse/table.h"

namespace lastbit::api {
namespace {

std::vector<Formula> survey_formulas(bool (*wanted)(const Formula&)) {
  std::vector<Formula> formulas = formula_catalogue();
  std::erase_if(formulas, [&](const Formula& formula) { return !formula.in_survey || !wanted(formula); });
  return formulas;
}

void survey(const TargetChoice& target, const ProbeSet& probes, SweepOptions options, Report& report) {
  options.brief = true;
  const std::size_t first = report.results.size();
  sweep(target, {probes.selections}, options, report);
  if (report.results.size() == first + 1 && report.results.back().verdict == Verdict::unavailable) return;
  sweep(target, {.formulas = probes.formulas}, options, report);

  if (!options.inputs.empty() || !options.flag_sets.names.empty()) return;
  options.flag_sets = {{"no-fmad", "contract-off", "ftz", "fast-math"}};
  run_flag_matrix(target,
                  {survey_formulas([](const Formula& formula) { return formula.in_matrix; }), {}, options},
                  report);
  if (!target.backend->is_model()) sparse::run_table(target, sparse::survey_request(options), report);
}

// What a shard or a checkpoint must have in common with the others.
Strings request_of(const std::string& what, const SweepOptions& options,
                   const std::vector<TargetChoice>& targets) {
  Strings places;
  for (const TargetChoice& target : targets)
    places.push_back(target.name.empty() ? "default" : without_gpu_number(target.name));
  return {
      what,
      fmt::format("{} [{}]", plural(targets.size(), "target"), targets.size() == 1 ? "" : join(places, ", ")),
      "--inputs " + join_words(options.inputs),
      "--flags " + join_words(options.flags),
      "--flag-set " + join_words(options.flag_sets.names),
      fmt::format("--seed {}", options.seed),
      "--max-ulp " + (options.max_ulp ? fmt::format("{}", *options.max_ulp) : "")};
}

// `what` names the probes.
void divided_sweep(Session& session, const Strings& what, const ProbeSet& probes, const Division& division) {
  const SweepOptions options = session.with_preprocessing();
  Spread spread{.request = request_of(join_words(what), options, session.targets),
                .is_sharded = division.shard.has_value(),
                .checkpoint = division.checkpoint};
  if (division.shard) {
    spread.shards = shards_range.checked(division.shard->second);
    spread.shard = WholeRange{"the I of --shard I/N", 1, spread.shards}.checked(division.shard->first);
    if (!session.given.baseline.empty())
      throw InputError("a shard cannot be held to a baseline; give --baseline to 'lastbit report'");
  }
  prepare_reproducer_folder(session.given.reproducer_folder);
  if (!run_spread(spread, session.targets, probes, options, session.report)) {
    session.report = {};
    return;
  }
  find_disagreements(session.targets, probes, options, session.report);
  write_reproducers(session.given.reproducer_folder, session.targets, probes, session.report);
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

void carry_out(const Sweep& request, Session& session) {
  if (request.patterns.empty()) throw InputError("name what to sweep, such as fmin.f32");
  const ProbeSet probes = select_probes(request.patterns, request.subject);
  const Strings& inputs = session.options.inputs;
  if (probes.selections.empty() && !inputs.empty() && inputs != Strings{"random"})
    throw InputError("the only input set of contract.* is random");
  divided_sweep(session, joined(joined({"sweep"}, request.patterns), {"--subject", request.subject}), probes,
                request.division);
}

void carry_out(const Check& request, Session& session) {
  const Selection selection = user_probe(request.function, request.id);
  divided_sweep(session, {"check", request.function, "--as", selection.name}, {{selection}},
                request.division);
}

}  // namespace lastbit::api
