#include "compiler_checks/flag_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "causes/remedies.h"
#include "causes/search.h"
#include "compiler_checks/formula_builds.h"
#include "probes/contraction/evaluation.h"
#include "probes/functions/function_verdict.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

Witness thrown_at(const Rows& inputs, std::size_t row, std::string_view what) {
  Witness witness{.text = fmt::format("it {} on {}", what, inputs_text(inputs.row(row)))};
  for (const Value value : inputs.row(row)) witness.inputs.push_back(bits_text(value));
  return witness;
}

Witness witness_at(const Rows& inputs, const Rows& before, const Rows& after, std::size_t row) {
  if (std::ranges::binary_search(after.thrown, row)) return thrown_at(inputs, row, "throws");
  if (std::ranges::binary_search(before.thrown, row)) return thrown_at(inputs, row, "no longer throws");
  std::size_t column = 0;
  while (before.at(row, column) == after.at(row, column)) ++column;
  Witness witness = make_witness(inputs.row(row), after.at(row, column), before.at(row, column));
  witness.text = replaced(witness.text, ", expected ", ", not ");
  if (inputs.formats.size() > kernels::most_numbers)
    witness.text = replaced(witness.text, inputs_text(inputs.row(row)),
                            fmt::format("{} inputs, which the JSON lists,", inputs.formats.size()));
  if (after.formats.size() > 1) witness.text += fmt::format(", in member {}", column);
  return witness;
}

// Makes the result a failure, with the first input on which the function threw.
void add_exceptions(Result& result, const Rows& inputs, const Rows& outputs) {
  if (outputs.thrown.empty()) return;
  const Witness witness = thrown_at(inputs, outputs.thrown.front(), "throws");
  result.verdict = Verdict::fail;
  result.summary = fmt::format("It throws on {} of {} sampled inputs. {}", with_commas(outputs.thrown.size()),
                               count_text(outputs.count), result.summary);
  result.causes.insert(
      result.causes.begin(),
      {.count = outputs.thrown.size(), .detail = "the call " + outputs.exception, .witness = witness});
  result.witnesses.insert(result.witnesses.begin(), witness);
}

// A cause that one evaluation has and the other lacks; null if there is none.
const Cause* cause_between(const Result& before, const Result& after) {
  for (const auto& [one, other] : {std::pair{&after, &before}, {&before, &after}}) {
    for (const Cause& cause : one->causes) {
      if (cause.basis() && std::ranges::count(other->causes, cause.kind, &Cause::kind) == 0) return &cause;
    }
  }
  const bool only_fuses = after.causes.size() == 1 && after.causes[0].kind == CauseKind::contraction;
  return only_fuses && before.behaviour != after.behaviour ? after.causes.data() : nullptr;
}

// The flags with which a set's change is divided among its parts.
std::vector<Strings> likely_builds(CompilerFamily family, const FlagSet& set) {
  std::vector<Strings> lists{without_contraction(family, set.flags)};
  for (const std::string& flag : set.flags) {
    Strings parts = expansion_of(family, flag);
    lists.push_back(parts);
    for (const std::string& part : parts) {
      lists.push_back({part});
      lists.push_back(without_contraction(family, {part}));
    }
    // Some changes need two parts, and the search drops the others one at a time.
    std::erase_if(parts, [&](const std::string& part) { return expansion_of(family, part).size() > 1; });
    for (unsigned chosen = 1; parts.size() <= 4 && chosen < 1U << parts.size(); ++chosen) {
      Strings some;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if ((chosen >> i & 1U) != 0) some.push_back(parts[i]);
      }
      lists.push_back(some);
      if (some.size() == 2) lists.push_back(without_contraction(family, some));
    }
  }
  return lists;
}

class FlagMatrix {
 public:
  FlagMatrix(Target& target, const TargetChoice& choice, const MatrixRequest& request, Heartbeat& heartbeat)
      : target_(target), request_(request), names_{choice.compiler} {
    std::vector<Compiler*> compilers{target.compiler.get()};
    for (const std::string& name : request.more_compilers) {
      others_.push_back(open_compiler(
          {.backend = target.backend, .architecture = target.device->info().architecture, .compiler = name}));
      compilers.push_back(others_.back().get());
      names_.push_back(name);
    }
    std::vector<Formula> formulas = request.formulas;
    for (Compiler* compiler : compilers)
      formulas = offered(formulas, compiler->features(request.options.flags));
    // When flag sets are not split up, a cause can only be named for a formula whose evaluations are known.
    if (!reduces()) std::erase_if(formulas, [](const Formula& formula) { return formula.meanings.empty(); });
    for (Compiler* compiler : compilers)
      builds_.emplace_back(*target.device, *compiler, request, formulas, heartbeat);
    for (std::size_t which = 0; which < compilers.size(); ++which) {
      columns_.emplace_back(which, FlagSet{"default"});
      for (const FlagSet& set : request.options.flag_sets.resolve(compilers[which]->family())) {
        if (set.name != "default") columns_.emplace_back(which, set);
      }
    }
    std::vector<std::pair<std::size_t, Strings>> wanted;
    for (const auto& [which, set] : columns_) append_once(wanted, {which, set.flags});
    // Idle cores build what the search for causes is likely to ask for, which it would do one at a time.
    if (reduces() && target.threads >= many_threads) {
      for (const auto& [which, set] : columns_) {
        for (const Strings& flags : likely_builds(compilers[which]->family(), set))
          append_once(wanted, {which, flags});
      }
    }
    heartbeat.start(wanted.size());
    parallel_for(wanted.size(), target.threads, [&](std::uint64_t item, unsigned) {
      const auto& [which, flags] = wanted[item];
      try {
        static_cast<void>(builds_[which].compile(builds_[which].with_given(flags)));
      } catch (const InputError&) {
        if (flags.empty()) throw;  // For any other set, its own job reports this.
      }
      heartbeat.advance(1);
    });
  }

  [[nodiscard]] std::size_t size() const { return columns_.size(); }

  [[nodiscard]] Result label(std::size_t column, const Formula& formula) const {
    const auto& [which, set] = columns_[column];
    return {.id = formula.id,
            .subject = formula.subject,
            .target = target_.name,
            .flags = flags_text(builds_[which].compiler(), builds_[which].with_given(set.flags)),
            .inputs = "sample",
            .evidence = target_.evidence(),
            .flag_set = set.name,
            .compiler = names_[which]};
  }

  [[nodiscard]] Result label(std::size_t column) const {
    const std::vector<Formula>& formulas = builds_.front().formulas;
    return label(column, formulas.size() == 1 ? formulas.front() : Formula{.id = "flags"});
  }

  std::vector<Result> run(std::size_t column) {
    std::vector<Result> results;
    try {
      for (std::size_t formula = 0; formula < builds_.front().formulas.size(); ++formula) {
        try {
          Result result = cell(column, formula);
          FormulaBuilds& builds = builds_[columns_[column].first];
          add_exceptions(result, builds.inputs[formula],
                         builds.outputs(builds.with_given(columns_[column].second.flags), formula));
          results.push_back(std::move(result));
        } catch (const Undecided& reason) {
          results.push_back(undecided(label(column, builds_.front().formulas[formula]), reason));
        }
      }
      if (column == 0 && !request_.options.flags.empty() && !given_flags_act()) {
        results.front().warnings.push_back(
            fmt::format("--flags {} had no effect on any result.", join_words(request_.options.flags)));
      }
    } catch (const InputError& error) {
      results = {label(column)};
      results[0].evidence.reset();
      results[0].verdict = Verdict::unavailable;
      results[0].summary = "Not run: it does not build with these flags: " + first_error(error.what());
    }
    return results;
  }

 private:
  [[nodiscard]] bool reduces() const { return !request_.options.brief || !target_.device->info().is_host; }

  bool given_flags_act() {
    FormulaBuilds& builds = builds_.front();
    try {
      for (std::size_t i = 0; i < builds.formulas.size(); ++i) {
        if (builds.outputs({}, i).bits != builds.outputs(request_.options.flags, i).bits) return true;
      }
      return false;
    } catch (const InputError&) {
      return true;  // It does not even build without them.
    } catch (const Undecided&) {
      return true;
    }
  }

  // A formula without a meaning has nothing to be judged against, except its own bits without --flags.
  void add_effect_of_given_flags(Result& result, std::size_t index) {
    FormulaBuilds& builds = builds_.front();
    const Strings& given = request_.options.flags;
    FormulaExperiment experiment(builds, index);
    for (const Finding& finding :
         find_causes(experiment, experiment.observe({given}, 1), {}, given).findings) {
      result.witnesses.push_back(witness_at(builds.inputs[index], builds.outputs({}, index),
                                            builds.outputs(given, index), finding.first()));
      result.causes.emplace_back(finding.cause).witness = result.witnesses.back();
      result.verdict = Verdict::allowed;
    }
  }

  // Adds the error against MPFR, if the formula is a single math function of its variables.
  void add_errors(Result& result, const Formula& formula, const Rows& inputs, const Rows& outputs) {
    const std::optional<Specification> specification = try_parse_id(formula.id);
    const auto* rule = specification ? std::get_if<FunctionRule>(&*specification) : nullptr;
    if (rule == nullptr || std::cmp_not_equal(rule->function->arity, formula.variables)) return;
    const auto [known, is_new] = errors_.try_emplace(result.digest);
    for (std::size_t row = 0; is_new && row < outputs.count; ++row) {
      const std::vector<Value> x = inputs.row(row);
      known->second.add(*rule->format, measure(*rule, {}, {x.front().bits, x.size() > 1 ? x[1].bits : 0},
                                               outputs.at(row, 0).bits));
    }
    add_measures(result, *rule, known->second);
  }

  Result as_written(std::size_t column, std::size_t index, const Strings& extra) {
    FormulaBuilds& builds = builds_[columns_[column].first];
    const Formula& formula = builds.formulas[index];
    const Strings flags = builds.with_given(extra);
    const Rows& outputs = builds.outputs(flags, index);
    Result result = label(column, formula);
    result.digest = digest_of(outputs);
    add_errors(result, formula, builds.inputs[index], outputs);
    if (formula.meanings.empty()) {
      result.verdict = Verdict::pass;
      result.summary = fmt::format("The other flag sets are compared with its results on {} sampled inputs.",
                                   count_text(outputs.count));
      result.checked = outputs.count;
      result.exhaustive = false;
    } else {
      const Rows& inputs = builds.inputs[index];
      judge_formula(result, formula, identify(formula, inputs, outputs), inputs, outputs,
                    builds.compiler().family(), with_implied(builds.compiler(), flags));
    }
    return result;
  }

  Result cell(std::size_t column, std::size_t index) {
    const auto& [which, set] = columns_[column];
    Result own = as_written(column, index, set.flags);
    if (column == 0) {
      if (builds_.front().formulas[index].meanings.empty()) add_effect_of_given_flags(own, index);
      return own;
    }
    FormulaBuilds& builds = builds_[which];
    const bool across_compilers = set.name == "default";
    const Rows& before = (across_compilers ? builds_.front() : builds).outputs(builds.with_given({}), index);
    const Rows& after = builds.outputs(builds.with_given(set.flags), index);
    const Positions changed = differing_rows(before, after);

    Result result = own;
    result.causes.clear();
    result.witnesses.clear();
    result.checked = after.count;
    result.mismatches = changed.size();
    result.verdict =
        own.verdict == Verdict::fail ? own.verdict : (changed.empty() ? Verdict::pass : Verdict::allowed);
    if (own.verdict == Verdict::fail) result.causes = own.causes;
    const std::string other = across_compilers ? builds_.front().compiler().name() : "the default flags";
    result.summary =
        changed.empty()
            ? fmt::format("The same bits as with {}, on {} sampled inputs{}.", other, count_text(after.count),
                          before.nans == after.nans ? "" : ", except for which NaN is returned")
            : fmt::format("The results differ from those with {} on {} of {} sampled inputs.", other,
                          with_commas(changed.size()), count_text(after.count));
    if (changed.empty()) return result;

    // A change that no flag's documentation explains may show in the evaluations that the bits match.
    const auto identified = [&]() -> std::optional<Cause> {
      if (builds.formulas[index].meanings.empty()) return std::nullopt;
      const Result usual = as_written(across_compilers ? 0 : column, index, {});
      const Cause* cause = cause_between(usual, own);
      return cause == nullptr ? std::nullopt : std::optional(*cause);
    };
    FormulaExperiment experiment(builds, index, across_compilers ? &builds_.front() : nullptr);
    experiment.flag_blame = reduces() ? FlagBlame::by_position : FlagBlame::together;
    experiment.identify = [&] { return identified().value_or(Cause{}).kind; };
    const Observation plain = experiment.observe({builds.with_given(set.flags)}, 1);
    const Trace trace = find_causes(experiment, plain, request_.options.flags, set.flags);
    for (const Finding& finding :
         across_compilers ? between_compilers(trace, changed, identified) : trace.findings) {
      result.witnesses.push_back(witness_at(builds.inputs[index], before, after, finding.first()));
      result.causes.emplace_back(finding.cause).witness = result.witnesses.back();
    }
    return result;
  }

  // What goes with contraction off, and the rest.
  static std::vector<Finding> between_compilers(const Trace& trace, Positions rest,
                                                const std::function<std::optional<Cause>()>& identified) {
    std::vector<Finding> findings;
    const auto add = [&](CauseKind kind, const Proof& proof, const char* detail, const Positions& rows) {
      findings.push_back(
          {{kind, proof, rows.size(), detail, "", remedy_for(kind, Toolchain::unknown)}, rows});
    };
    if (const Finding& first = trace.findings.front(); first.cause.kind == CauseKind::contraction) {
      add(first.cause.kind, proof::Intervention{"FMA contraction off in both", first.positions.size(), 0},
          "the two compilers fuse different products", first.positions);
      std::erase_if(rest, [&](std::size_t row) { return std::ranges::binary_search(first.positions, row); });
    } else if (trace.ruled_out.empty()) {
      throw Undecided("the two compilers differ, and cannot be compared with contraction off");
    }
    if (rest.empty()) return findings;
    const Cause shown = identified().value_or(Cause{});
    add(shown.kind, shown.proof, "the two compilers differ even with contraction off", rest);
    return findings;
  }

  Target& target_;
  const MatrixRequest& request_;
  Strings names_;
  std::vector<std::unique_ptr<Compiler>> others_;
  std::vector<FormulaBuilds> builds_;
  std::map<std::string, Errors> errors_;  // By the digest of the results.
  std::vector<std::pair<std::size_t, FlagSet>> columns_;
};

}  // namespace

void run_flag_matrix(const TargetChoice& choice, const MatrixRequest& request, Report& report) {
  const auto jobs = [](const TargetChoice& chosen, const MatrixRequest& asked, Target& target,
                       Heartbeat& heartbeat) {
    const auto matrix = std::make_shared<FlagMatrix>(target, chosen, asked, heartbeat);
    std::vector<Job> columns;
    columns.reserve(matrix->size());
    for (std::size_t column = 0; column < matrix->size(); ++column) {
      columns.push_back(
          {matrix->label(column), [matrix, column] { return Report{.results = matrix->run(column)}; }});
    }
    return columns;
  };
  run_jobs(choice, {{jobs, choice, request}}, request.options.supervision, {{.id = "flags"}}, report);
}

void warn_of_idle_flag_sets(Report& report) {
  Strings sets;
  Strings acting;
  for (Result& result : report.results) {
    append(report.warnings, std::exchange(result.warnings, {}));
    if (result.flag_set.empty() || result.flag_set == "default") continue;
    const std::string name = result.flag_set + (result.compiler.empty() ? "" : " with " + result.compiler);
    append_once(sets, name);
    if (result.verdict != Verdict::pass) append_once(acting, name);
  }
  std::erase_if(sets, [&](const std::string& name) { return contains(acting, name); });
  if (!sets.empty())
    report.warnings.push_back(
        fmt::format("These flag sets had no effect on any result: {}.", join(sets, ", ")));
}

}  // namespace lastbit
