#include "probes/engine/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <set>

#include "probes/contraction/contraction.h"
#include "probes/engine/family.h"
#include "probes/engine/row_sweep.h"
#include "probes/spread/ledger.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

constexpr std::string_view layouts_name = "layouts";

Strings input_sets_for(const Probe& probe, const Strings& wanted) {
  if (wanted.empty() && probe.only_inputs.empty())
    return family_of(probe.specification).usual_input_sets(probe.specification, probe.domain());
  Strings names = input_sets_of(probe);
  std::erase_if(names, [&](const std::string& name) { return !wanted.empty() && !contains(wanted, name); });
  return names;
}

void require_input_sets(const std::vector<Selection>& selections, const Strings& wanted) {
  Strings known;
  for (const Selection& selection : selections) {
    for (const Probe& probe : selection.probes) append_each_once(known, input_sets_of(probe));
  }
  for (const std::string& name : wanted) {
    if (!known.empty() && !contains(known, name)) {
      throw InputError("there is no input set '{}' here; choose from {}", name, join(known, ", "));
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
      "Not run: this target has no built-in implementation of it{}; 'lastbit check' tests a function of your "
      "own.",
      needs.empty() ? "" : " (they need " + join(needs, ", ") + ")");
}

// Puts it in the cache together, rather than piece by piece as each is needed.
void compile_device_code(Target& target, const std::vector<Probe>& probes, const Strings& wanted,
                         Heartbeat& heartbeat) {
  std::vector<Source> sources;
  for (const Probe& probe : probes) {
    for (const std::string& inputs : input_sets_for(probe, wanted)) {
      const std::optional<Source> code = family_of(probe.specification).device_code(probe, inputs);
      if (code && std::ranges::count(sources, code->text, &Source::text) == 0) sources.push_back(*code);
    }
  }
  parallel_for(sources.size(), target.threads, [&](std::uint64_t i, unsigned) {
    target.compiler->compile(sources[i]);
    ++heartbeat.beats;
  });
}

// The header is of no use to Python.
std::string without_header(const std::string& remedy) {
  const std::string own = remedy.substr(0, remedy.find(". Or use lastbit::"));
  return contains(own, "lastbit::") ? "" : own;
}

// Follows the sweeps of one subject.
SweepJob layouts_job(const std::vector<SweepJob>& sweeps) {
  Result label = sweeps.front().label;
  label.inputs = layouts_name;
  return {label, sweeps.front().binary, [=] {
            std::vector<std::unique_ptr<Counter>> counters;
            std::vector<const Counter*> sets;
            sets.reserve(sweeps.size());
            for (const SweepJob& sweep : sweeps)
              sets.push_back(counters.emplace_back(sweep.make_counter()).get());
            return Report{.results = {counters.back()->compare_layouts(label, sets)}};
          }};
}

std::vector<SweepJob> plan_sweep(const std::vector<Selection>& selections, const SweepOptions& options,
                                 Target& target, Heartbeat& heartbeat) {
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
                                      "Not run: nothing on this target has that input set."));
  }

  std::future<void> device_code =
      std::async(target.threads > 1 ? std::launch::async : std::launch::deferred, [&] {
        if (!target.device->info().is_host) compile_device_code(target, probes, options.inputs, heartbeat);
      });
  const std::vector<CompiledSubject> compiled =
      compile_probes(*target.compiler, probes, flags, target.threads, heartbeat);
  device_code.get();
  const auto instruments = std::make_shared<Instruments>(target, options, heartbeat);
  std::vector<SweepJob> jobs;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const Family& family = family_of(probes[i].specification);
    for (std::string inputs : input_sets_for(probes[i], options.inputs)) {
      if (options.brief && options.inputs.empty() && target.device->info().is_host)
        inputs = family.quick_input_set(probes[i].specification, inputs);
      if (inputs.empty()) continue;
      Result label = unswept(id_of(probes[i].specification), probes[i].subject, target.name);
      label.inputs = inputs;
      label.range = probes[i].range;
      label.against = probes[i].rival.value_or(Rival{}).subject;
      mark_as_run(label, target, options);
      if (compiled[i].binary) {
        mark_as_emulated(label, compiled[i]);
        jobs.push_back({.label = label,
                        .binary = compiled[i].binary,
                        .make_counter = [&family, instruments, probe = probes[i], own = compiled[i], inputs] {
                          return family.make_counter(*instruments, probe, own, inputs);
                        }});
      } else {
        jobs.push_back(unavailable_job(label, "Not run: it does not compile here: " + compiled[i].failure));
      }
    }
  }
  if (probes.size() == 1 && probes[0].is_python()) jobs.push_back(layouts_job(jobs));
  append(jobs, std::move(missing));
  return jobs;
}

// Among many short sweeps, one can be loaded or judged while another runs. Each thread has buffers of its
// own, and those for a math function are large.
unsigned sweeps_at_once(const std::vector<Selection>& selections) {
  std::size_t count = 0;
  for (const Selection& selection : selections) {
    for (const Probe& probe : selection.probes) {
      if (!probe.is_built_in() || family_of(probe.specification).measures_error()) return 1;
      ++count;
    }
  }
  return count < 50 ? 1 : 4;
}

void sweep_selections(const TargetChoice& choice, const std::vector<Selection>& selections,
                      const SweepOptions& options, Report& report) {
  if (selections.empty()) return;
  require_input_sets(selections, options.inputs);
  const auto has_function = [](const Selection& selection) {
    return selection.probes.empty() || family_of(selection.probes.back().specification).measures_error();
  };
  if (options.bounds.any() && std::ranges::none_of(selections, has_function))
    throw InputError(
        "{} is for arithmetic and math functions, such as exp.f32; a cast or a min has only one right "
        "result, so leave it out",
        options.bounds.ulps ? "--max-ulp" : "a bound on the error");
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
  run_stage(choice, {{named<plan_sweep>, selections, options}, investigate, sweeps_at_once(selections)},
            options, if_unavailable, report);
}

}  // namespace

kernels::Limit ErrorBounds::limit() const {
  return {.ulps = ulps.value_or(-1), .absolute = absolute.value_or(-1), .relative = relative.value_or(-1)};
}

std::string ErrorBounds::text() const {
  Strings parts;
  if (ulps) parts.push_back(fmt::format("{} ULP (--max-ulp)", *ulps));
  if (absolute) parts.push_back(fmt::format("an absolute error of {} (--max-abs-error)", *absolute));
  if (relative) parts.push_back(fmt::format("a relative error of {} (--max-rel-error)", *relative));
  return join(parts, ", or ");
}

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

void mark_as_emulated(Result& result, const CompiledSubject& compiled) {
  const Strings names = compiled.emulated();
  if (names.empty()) return;
  result.evidence = Evidence::modelled;
  append_once(result.warnings,
              fmt::format("Modelled, not run on a GPU: lastbit emulates {} on the cpu.", join(names, ", ")));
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

void fold_layouts(std::vector<Result>& results) {
  for (std::size_t i = 1, first = 0; i < results.size(); ++i) {
    if (results[i].inputs != layouts_name) continue;
    const Result layouts = results[i];
    Result& sweep = results[first];
    const auto place = results.begin() + static_cast<std::ptrdiff_t>(i);
    const bool has_run = sweep.checked.value_or(0) != 0;
    for (Result& result : std::span(results).subspan(first, i - first)) {
      for (Cause& cause : result.causes) cause.remedy = without_header(cause.remedy);
    }
    if (layouts.verdict == Verdict::pass || !has_run) {
      if (has_run && sweep.verdict != Verdict::fail && !layouts.summary.empty())
        sweep.summary += " " + layouts.summary;
      append(sweep.warnings, layouts.warnings);
      results.erase(place);
      --i;
    } else if (layouts.verdict == Verdict::fail && sweep.verdict != Verdict::fail) {
      std::rotate(results.begin() + static_cast<std::ptrdiff_t>(first), place, place + 1);
    }
    first = i + 1;
  }
}

void sweep(const TargetChoice& choice, const ProbeSet& probes, const SweepOptions& options, Report& report) {
  sweep_selections(choice, probes.selections, options, report);
  sweep_contractions(choice, probes.formulas, options, report);
  sweep_rows(choice, probes, options, report);
}

}  // namespace lastbit
