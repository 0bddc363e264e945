#include "probes/engine/row_sweep.h"

#include "probes/blocks/block_sweep.h"
#include "probes/spread/ledger.h"
#include "probes/sums/sums.h"

namespace lastbit {
namespace {

std::uint64_t rows_to_confirm(const RowRule& rule, bool is_brief) {
  if (rule.kind == RowRule::Kind::mma) return is_brief ? 1U << 15U : 1U << 20U;
  return std::clamp<std::uint64_t>((1U << 22U) / rule.length, 1024, 16384);
}

Strings sets_of(const RowRule& rule) {
  if (rule.kind != RowRule::Kind::quantize) return {"random"};
  return rule.in->bytes() == 2 ? Strings{"all", "random"} : Strings{"all", "edges", "random"};
}

std::string usual_set(const RowRule& rule, const Target& target) {
  return contains(sets_of(rule), "edges") && target.device->info().is_host ? "edges" : sets_of(rule).front();
}

Result run_row(Result result, const RowProbe& probe, const std::optional<Rival>& rival,
               const SweepOptions& options, Target& target, Heartbeat& heartbeat) {
  const Strings flags = flags_in_force(options, target.compiler->family());
  if (probe.rule.kind == RowRule::Kind::quantize) {
    const std::unique_ptr<BlockSubject> subject = load_quantizer(target, probe, flags);
    BlockSweep sweep(target, probe.rule, *subject, result.inputs, options.seed);
    check_quantizer(result, probe.rule, sweep, heartbeat);
    return result;
  }
  const std::uint64_t rows = rows_to_confirm(probe.rule, options.brief);
  const std::unique_ptr<SumSubject> subject = load_sum(target, probe, flags);
  const sums::Bench bench(probe.rule, *subject, target.threads, heartbeat);
  heartbeat.start((rival ? 2 : 1) * (rows + 4096 + (8ULL * probe.rule.length)));
  if (!rival) return sums::check_sum(result, bench, options.seed, rows), result;
  std::optional<Target> elsewhere;
  if (rival->target) elsewhere = open_target(*rival->target);
  const std::unique_ptr<SumSubject> other =
      load_sum(elsewhere ? *elsewhere : target, {probe.rule, rival->subject, rival->function}, rival->flags);
  sums::compare_sums(result, bench, {probe.rule, *other, target.threads, heartbeat}, options.seed, rows);
  return result;
}

Result label_of(const RowProbe& probe, const std::optional<Rival>& rival) {
  return {.id = probe.rule.id(),
          .subject = probe.subject,
          .checked = 0,
          .exhaustive = false,
          .mismatches = 0,
          .against = rival.value_or(Rival{}).subject};
}

std::vector<SweepJob> plan_rows(const std::vector<RowProbe>& probes, const std::optional<Rival>& rival,
                                const SweepOptions& options, Target& target, Heartbeat& heartbeat) {
  std::vector<SweepJob> jobs;
  for (const RowProbe& probe : probes) {
    const std::string lack = why_not_offered(probe, target);
    if (options.brief && !lack.empty()) continue;
    for (const std::string& set :
         options.inputs.empty() ? Strings{usual_set(probe.rule, target)} : options.inputs) {
      if (!contains(sets_of(probe.rule), set)) continue;
      Result label = label_of(probe, rival);
      label.inputs = set;
      mark_as_run(label, target, options);
      jobs.push_back({label, nullptr, [=, &target, &heartbeat] {
                        return Report{.results = {run_row(label, probe, rival, options, target, heartbeat)}};
                      }});
      if (lack.empty()) continue;
      label.evidence.reset();
      label.verdict = Verdict::unavailable;
      label.summary = fmt::format("Not run: {}.", lack);
      jobs.back().run_whole = [=] { return Report{.results = {label}}; };
    }
  }
  return jobs;
}

}  // namespace

std::vector<RowProbe> select_rows(const std::string& pattern, const std::string& subject_pattern) {
  std::vector<RowProbe> probes = built_in_rows();
  std::erase_if(probes, [&](const RowProbe& probe) {
    const std::string id = probe.rule.id();
    return !pattern.starts_with(probe.rule.kind_name()) || !glob_matches(subject_pattern, probe.subject) ||
           (!glob_matches(pattern, id) &&
            (probe.rule.kind != RowRule::Kind::quantize || pattern != id + ".floor"));
  });
  return probes;
}

void sweep_rows(const TargetChoice& choice, const ProbeSet& probes, const SweepOptions& options,
                Report& report) {
  if (probes.rows.empty()) return;
  std::vector<Result> labels;
  Strings sets;
  for (const RowProbe& probe : probes.rows) {
    labels.push_back(label_of(probe, probes.rival_of_rows));
    append_each_once(sets, sets_of(probe.rule));
  }
  for (const std::string& set : probes.selections.empty() ? options.inputs : Strings{}) {
    if (!contains(sets, set))
      throw InputError("there is no input set '{}' here; choose from {}", set, join(sets, ", "));
  }
  run_stage(choice, {{named<plan_rows>, probes.rows, probes.rival_of_rows, options}}, options, labels,
            report);
}

}  // namespace lastbit
