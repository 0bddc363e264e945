#include "probes/engine/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "probes/contraction/evaluation.h"
#include "probes/engine/probe.h"

namespace lastbit {
namespace {

constexpr std::size_t spread_rows = 256;

using Key = std::pair<std::string, std::string>;  // An id and a subject.
using Inputs = std::set<std::vector<std::uint64_t>>;

std::string unless_default(const std::string& flag_set) { return flag_set == "default" ? "" : flag_set; }

std::string column_of(const std::string& target, const std::string& compiler) {
  return compiler.empty() ? target : target + " " + compiler;
}

// The subjects that were decided on two targets or more, each with the inputs of its witnesses.
std::map<Key, Inputs> shared_subjects(const Report& report, const std::string& flag_set) {
  std::map<Key, Inputs> subjects;
  std::map<Key, Strings> targets;
  for (const Result& result : report.results) {
    if (result.checked.value_or(0) == 0 || unless_default(result.flag_set) != flag_set) continue;
    append_once(targets[{result.id, result.subject}], result.target);
    Inputs& inputs = subjects[{result.id, result.subject}];
    std::vector<Witness> witnesses = result.witnesses;
    if (const auto& worst = result.as<FunctionDetails>().worst) witnesses.push_back(*worst);
    for (const Witness& witness : witnesses) {
      std::vector<std::uint64_t> bits;
      for (const std::string& input : witness.inputs) bits.push_back(std::stoull(input, nullptr, 16));
      inputs.insert(bits);
    }
  }
  std::erase_if(subjects, [&](const auto& subject) { return targets[subject.first].size() < 2; });
  return subjects;
}

std::vector<kernels::Operands> landmarks(const Specification& specification, const Domain& domain,
                                         Inputs inputs) {
  const Format& format = input_format(specification);
  std::vector<std::uint64_t> specials{0, std::uint64_t{1} << format.padding, one(format).bits,
                                      largest(format).bits};
  if (format.has_nan()) specials.push_back(quiet_nan(format).bits);
  if (format.has_infinity()) {
    const std::uint64_t payload = specials[1];
    specials.insert(specials.end(), {infinity(format).bits, infinity(format).bits | payload,
                                     quiet_nan(format).bits | payload << 1U});
  }
  for (const std::uint64_t bits : std::vector(specials)) specials.push_back(bits | format.sign_bit());
  for (const std::uint64_t a : specials) {
    for (const std::uint64_t b : specials) {
      std::vector bits{a, b, a};
      bits.resize(operand_count(specification));
      for (std::size_t i = 0; i < domain.size(); ++i)
        bits[i] = domain[i].holds(bits[i]) ? bits[i] : domain[i].high.bits;
      inputs.insert(bits);
    }
  }
  std::vector<kernels::Operands> operands;
  for (const std::vector<std::uint64_t>& bits : inputs)
    operands.push_back({bits.front(), bits[bits.size() / 2], bits.back()});
  return operands;
}

// A worker's answer travels as a result with a witness for each input, and the format of what it got.
void add_answer(Result& answers, const std::vector<Value>& inputs, Value got) {
  Witness& witness = answers.witnesses.emplace_back(make_witness(inputs, got, got));
  witness.text = inputs_text(inputs);
  answers.format = got.format->name;
}

void add_probe_jobs(std::vector<Job>& jobs, Target& target, const std::vector<Probe>& probes,
                    const std::map<Key, Inputs>& subjects, const Strings& flags, Heartbeat& heartbeat) {
  const std::vector<CompiledSubject> compiled =
      compile_probes(*target.compiler, probes, flags, target.threads, heartbeat);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (!compiled[i].binary) continue;
    const Result label{.id = id_of(probes[i].specification), .subject = probes[i].subject};
    jobs.push_back({label, [&, label, specification = probes[i].specification, domain = probes[i].domain(),
                            own = compiled[i]] {
                      const TimeoutScope timed(heartbeat);
                      const std::vector<kernels::Operands> operands =
                          landmarks(specification, domain, subjects.at({label.id, label.subject}));
                      const auto got = results_on(*load_subject(*target.device, own), operands);
                      Result answers = label;
                      for (std::size_t k = 0; k < got.size(); ++k)
                        add_answer(answers, values_of(specification, operands[k]),
                                   {&output_format(specification), got[k]});
                      return Report{.results = {answers}};
                    }});
  }
}

void add_formula_jobs(std::vector<Job>& jobs, Target& target, const std::vector<Formula>& formulas,
                      const Strings& flags, std::uint64_t seed, Heartbeat& heartbeat) {
  const std::vector<CompiledSubject> compiled = compile_formulas(*target.compiler, formulas, flags);
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    const Result label{.id = formulas[i].id, .subject = formulas[i].subject};
    jobs.push_back({label, [=, &target, &heartbeat, formula = formulas[i], own = compiled[i]] {
                      const TimeoutScope timed(heartbeat);
                      const std::unique_ptr<Subject> subject = load_subject(*target.device, own);
                      const Rows inputs = make_rows(formula, subject->signature().inputs, seed);
                      const Rows outputs = subject->run(inputs);
                      Result answers = label;
                      for (std::size_t row = 0; row < inputs.count;
                           row += row < deciding_rows ? 1 : inputs.count / spread_rows) {
                        for (const Value got : outputs.row(row)) add_answer(answers, inputs.row(row), got);
                      }
                      return Report{.results = {answers}};
                    }});
  }
}

std::vector<Job> answer_jobs(const ProbeSet& swept, const std::map<Key, Inputs>& subjects,
                             const SweepOptions& options, Target& target, Heartbeat& heartbeat) {
  const Strings flags = flags_in_force(options, target.compiler->family());
  const Features features = target.compiler->features(flags);
  std::set<Key> taken;
  const auto takes = [&](const Key& key, const Strings& needs) {
    return subjects.contains(key) && has_all(features, needs) && taken.insert(key).second;
  };
  std::vector<Probe> probes;
  for (const Selection& selection : swept.selections)
    std::ranges::copy_if(selection.probes, std::back_inserter(probes), [&](const Probe& probe) {
      return takes({id_of(probe.specification), probe.subject}, probe.needs);
    });
  std::vector<Formula> own;
  std::ranges::copy_if(swept.formulas, std::back_inserter(own), [&](const Formula& formula) {
    return takes({formula.id, formula.subject}, formula.needs);
  });
  std::vector<Job> jobs;
  add_probe_jobs(jobs, target, probes, subjects, flags, heartbeat);
  add_formula_jobs(jobs, target, own, flags, options.seed, heartbeat);
  return jobs;
}

const Format* format_of_answers(const Result& answer) {
  return try_parse_id(answer.id) ? format_of_outputs(answer) : find_format(answer.format);
}

// Each answer's target is the name of its column.
void compare(const std::vector<Result>& answers, const std::string& flag_set, Report& report) {
  const Result& first = answers.front();
  Strings seen;
  for (std::size_t i = 0; i < first.witnesses.size(); ++i) {
    Disagreement found{first.id, first.subject, flag_set, first.witnesses[i].inputs};
    std::vector<Value> values;
    Strings parts;
    for (const Result& answer : answers) {
      if (answer.format != first.format || answer.witnesses.size() != first.witnesses.size()) return;
      found.targets.push_back(answer.target);
      found.got.push_back(answer.witnesses[i].got);
      values.push_back({format_of_answers(answer), std::stoull(found.got.back(), nullptr, 16)});
      parts.push_back(fmt::format("{} on {}", inputs_text({values.back()}), answer.target));
    }
    if (std::ranges::count(values, values.front()) == std::ssize(values)) continue;
    found.what = "the value";
    if (std::ranges::all_of(values, &Value::is_nan)) found.what = "which NaN";
    if (std::ranges::all_of(values, &Value::is_zero)) found.what = "the sign of zero";
    if (contains(seen, found.what)) continue;
    seen.push_back(found.what);
    found.text = fmt::format("{} gave {}", first.witnesses[i].text, join(parts, ", "));
    report.disagreements.push_back(found);
  }
}

// Two sweeps of one input set may differ on an input that neither names.
void compare_digests(const std::string& flag_set, Report& report) {
  std::map<Strings, const Result*> firsts;
  for (const Result& result : report.results) {
    if (result.digest.empty() || result.inputs.empty() || result.checked == 0U || result.lane ||
        unless_default(result.flag_set) != flag_set)
      continue;
    const Result& first =
        *firsts.try_emplace({result.id, result.subject, result.inputs, result.flag_set}, &result)
             .first->second;
    const auto is_known = [&](const Disagreement& one) {
      return one.id == result.id && one.subject == result.subject && one.flag_set == flag_set;
    };
    if (first.digest == result.digest || std::ranges::any_of(report.disagreements, is_known)) continue;
    const Strings targets{column_of(first.target, first.compiler), column_of(result.target, result.compiler)};
    report.disagreements.push_back(
        {result.id,
         result.subject,
         flag_set,
         {},
         targets,
         {first.digest, result.digest},
         "the digest",
         fmt::format("{} give other bits somewhere in the input set '{}', though not on any of the special "
                     "values or examples that were compared",
                     join(targets, " and "), result.inputs)});
  }
}

void compare_under(const std::vector<TargetChoice>& choices, const ProbeSet& swept,
                   const SweepOptions& options, Report& report) {
  const std::string flag_set = unless_default(join(options.flag_sets.names, ""));
  const std::map<Key, Inputs> subjects = shared_subjects(report, flag_set);
  if (subjects.empty()) return;
  std::map<Key, std::vector<Result>> answers;
  for (const TargetChoice& choice : choices) {
    Report own;
    run_jobs(choice, {{named<answer_jobs>, swept, subjects, options}}, options.supervision, {}, own);
    for (Result& result : own.results) {
      result.target = column_of(choice.name, choice.compiler);
      if (!result.witnesses.empty()) answers[{result.id, result.subject}].push_back(std::move(result));
    }
  }
  for (const Result& result : report.results) {
    if (const auto own = answers.extract({result.id, result.subject}))
      compare(own.mapped(), flag_set, report);
  }
  compare_digests(flag_set, report);
}

}  // namespace

void find_disagreements(const std::vector<TargetChoice>& choices, const ProbeSet& swept,
                        const SweepOptions& options, Report& report) {
  for (const SweepOptions& run : one_for_each_flag_set(options)) compare_under(choices, swept, run, report);
}

}  // namespace lastbit
