#include "probes/engine/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "probes/catalogue/catalogue.h"
#include "probes/engine/counter.h"
#include "probes/engine/lost_input.h"
#include "probes/spread/ledger.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

Strings input_sets_for(const Probe& probe, const Strings& wanted) {
  if (!probe.only_inputs.empty()) {
    return wanted.empty() || contains(wanted, probe.only_inputs) ? Strings{probe.only_inputs} : Strings{};
  }
  if (wanted.empty()) return default_input_sets(probe.specification);
  Strings names = all_input_sets(probe.specification);
  std::erase_if(names, [&](const std::string& name) { return !contains(wanted, name); });
  return names;
}

void require_input_sets(const std::vector<Selection>& selections, const Strings& wanted) {
  Strings known;
  for (const Selection& selection : selections) {
    for (const Probe& probe : selection.probes) {
      const Strings own =
          probe.only_inputs.empty() ? all_input_sets(probe.specification) : Strings{probe.only_inputs};
      for (const std::string& name : own) append_once(known, name);
    }
  }
  for (const std::string& name : wanted) {
    if (!known.empty() && !contains(known, name)) {
      throw InputError(
          fmt::format("there is no input set '{}' here; choose from {}", name, join(known, ", ")));
    }
  }
}

Result unswept(const std::string& id, const std::string& subject, const std::string& target) {
  return {.id = id, .subject = subject, .target = target, .checked = 0, .exhaustive = false, .mismatches = 0};
}

SweepJob unavailable_job(Result result, const std::string& summary) {
  result.evidence.reset();
  result.verdict = Verdict::unavailable;
  result.summary = summary;
  return {result, nullptr, [result] { return Report{.results = {result}}; }};
}

std::string why_not_offered(const Selection& selection, const Features& features) {
  Strings needs;
  for (const Probe& probe : selection.probes) {
    for (const std::string& need : probe.needs) {
      if (!features.contains(need)) append_once(needs, need);
    }
  }
  return fmt::format(
      "Not run: this target has no built-in subject for it{}; 'lastbit check' sweeps a function of your own.",
      needs.empty() ? "" : " (they need " + join(needs, ", ") + ")");
}

// Puts them in the cache together, rather than one by one as each is needed.
void compile_filters(Target& target, const std::vector<Probe>& probes, const Strings& wanted,
                     Heartbeat& heartbeat) {
  std::vector<FunctionRule> rules;
  for (const Probe& probe : probes) {
    const auto* rule = std::get_if<FunctionRule>(&probe.specification);
    if (rule != nullptr && has_filter(*rule) && contains(input_sets_for(probe, wanted), "all") &&
        (rules.empty() || rules.back() != *rule))
      rules.push_back(*rule);
  }
  parallel_for(rules.size(), target.threads, [&](std::uint64_t i, unsigned) {
    target.compiler->compile(filter_source(rules[i]));
    ++heartbeat.beats;
  });
}

std::vector<SweepJob> plan_sweep(Target& target, const std::vector<Selection>& selections,
                                 const SweepOptions& options, Heartbeat& heartbeat) {
  const Strings flags = flags_in_force(options, target.compiler->family());
  const Features features = target.compiler->features(flags);
  std::vector<Probe> probes;
  std::vector<SweepJob> missing;
  std::set<std::pair<std::string, std::string>> taken;
  for (const Selection& selection : selections) {
    bool offered = false;
    for (const Probe& probe : selection.probes) {
      if (!has_all(features, probe.needs)) continue;
      offered = true;
      if (input_sets_for(probe, options.inputs).empty()) continue;
      if (taken.emplace(id_of(probe.specification), probe.subject).second) probes.push_back(probe);
    }
    if (!offered) {
      missing.push_back(
          unavailable_job(unswept(selection.name, "", target.name), why_not_offered(selection, features)));
    }
  }
  if (probes.empty() && missing.empty()) {
    missing.push_back(unavailable_job(unswept(selections.front().name, "", target.name),
                                      "Not run: no subject on this target has those inputs."));
  }

  const std::vector<CompiledProbe> compiled =
      compile_probes(*target.compiler, probes, flags, target.threads, heartbeat);
  if (!target.device->info().is_host) compile_filters(target, probes, options.inputs, heartbeat);
  const auto instruments = std::make_shared<Instruments>(target, options, heartbeat);
  std::vector<SweepJob> jobs;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    for (std::string inputs : input_sets_for(probes[i], options.inputs)) {
      const bool is_hurried = options.brief && options.inputs.empty() && target.device->info().is_host;
      const auto* rule = std::get_if<FunctionRule>(&probes[i].specification);
      if (is_hurried && rule != nullptr && has_filter(*rule)) inputs = "random";
      const bool is_slow = inputs == "all" && (operand_count(probes[i].specification) == 2 ||
                                               id_of(probes[i].specification).ends_with(".sat"));
      if (is_hurried && is_slow && rule == nullptr) continue;
      Result label = unswept(id_of(probes[i].specification), probes[i].subject, target.name);
      label.inputs = inputs;
      mark_as_run(label, target, options);
      if (compiled[i].binary) {
        jobs.push_back({.label = label,
                        .binary = compiled[i].binary,
                        .make_counter = [instruments, probe = probes[i], own = compiled[i], inputs] {
                          return std::make_unique<Counter>(*instruments, probe, own, inputs);
                        }});
      } else {
        jobs.push_back(unavailable_job(label, "Not run: it does not compile here: " + compiled[i].failure));
      }
    }
  }
  std::ranges::move(missing, std::back_inserter(jobs));
  return jobs;
}

}  // namespace

Strings flags_in_force(const SweepOptions& options, CompilerFamily family) {
  Strings flags = options.flags;
  if (!options.flag_sets.names.empty()) append(flags, options.flag_sets.resolve(family).front().flags);
  return flags;
}

void mark_as_run(Result& result, const Target& target, const SweepOptions& options) {
  result.target = target.name;
  result.compiler = target.chosen_compiler;
  result.flags = flags_text(*target.compiler, flags_in_force(options, target.compiler->family()));
  result.flag_set = join(options.flag_sets.names, "");
  result.evidence = target.evidence();
}

std::vector<SweepOptions> one_for_each_flag_set(const SweepOptions& options) {
  std::vector<SweepOptions> runs(std::max<std::size_t>(options.flag_sets.names.size(), 1), options);
  for (std::size_t i = 0; i < options.flag_sets.names.size(); ++i)
    runs[i].flag_sets.names = {options.flag_sets.names[i]};
  return runs;
}

void for_each_run(const std::vector<TargetChoice>& targets, const SweepOptions& options,
                  const SweepRun& run) {
  for (const TargetChoice& target : targets) {
    for (const SweepOptions& own : one_for_each_flag_set(options)) run(target, own);
  }
}

void sweep(const TargetChoice& choice, const std::vector<Selection>& selections, const SweepOptions& options,
           Report& report) {
  if (selections.empty()) return;
  require_input_sets(selections, options.inputs);
  const auto has_function = [](const Selection& selection) {
    return selection.probes.empty() ||
           std::holds_alternative<FunctionRule>(selection.probes.back().specification);
  };
  if (options.max_ulp && std::ranges::none_of(selections, has_function))
    throw InputError(
        "--max-ulp is for arithmetic and math functions, such as exp.f32; a cast or a min has one right "
        "result");
  std::vector<Result> if_unavailable;
  for (const Selection& selection : selections) {
    const bool single = selection.probes.size() == 1;
    if_unavailable.push_back(unswept(selection.name, single ? selection.probes[0].subject : "", ""));
  }
  const auto investigate = [&](Result& result, const WorkerEnd& end) {
    for (const Selection& selection : selections) {
      // Only the user's code is expected to crash, and only there is the input worth the reruns.
      if (selection.probes.size() == 1 && !selection.probes[0].is_built_in()) {
        find_lost_inputs(result, end, choice, selection.probes[0], options);
      }
    }
  };
  const auto plan = [&](Target& target, Heartbeat& heartbeat) {
    return plan_sweep(target, selections, options, heartbeat);
  };
  run_stage(choice, {plan, investigate}, options, if_unavailable, report);
}

}  // namespace lastbit
