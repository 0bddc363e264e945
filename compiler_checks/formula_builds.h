// The formulas' results under one compiler, remembered for each list of flags.
#pragma once

#include <map>
#include <variant>

#include "causes/experiment.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/contraction/evaluation.h"

namespace lastbit {

inline Positions differing_rows(const Rows& a, const Rows& b) {
  Positions rows;
  for (std::size_t row = 0; row < a.count; ++row) {
    for (std::size_t at = row; at < a.bits.size(); at += a.count) {
      if (a.bits[at] == b.bits.at(at)) continue;
      rows.push_back(row);
      break;
    }
  }
  return rows;
}

class FormulaBuilds {
 public:
  FormulaBuilds(Device& device, Compiler& compiler, const MatrixRequest& request, std::vector<Formula> chosen,
                Heartbeat& heartbeat)
      : formulas(std::move(chosen)),
        compiler_(compiler),
        device_(device),
        request_(request),
        heartbeat_(heartbeat) {}

  [[nodiscard]] Compiler& compiler() const { return compiler_; }

  // The user's --flags, then these.
  [[nodiscard]] Strings with_given(const Strings& flags) const {
    return joined(request_.options.flags, flags);
  }

  [[nodiscard]] std::vector<CompiledSubject> compile(const Strings& flags) const {
    return compile_formulas(compiler_, formulas, joined(flags, request_.preprocessing));
  }

  // Throws InputError if the compiler rejects the flags, and Undecided if a model cannot give the results.
  const Rows& outputs(const Strings& flags, std::size_t formula) {
    if (const auto rejection = rejected_.find(flags); rejection != rejected_.end()) throw rejection->second;
    try {
      if (!outputs_.contains(flags)) outputs_[flags] = run_all(flags);
    } catch (const InputError& error) {
      rejected_.emplace(flags, error);
      throw;
    }
    const Outcome& outcome = outputs_[flags].at(formula);
    if (const auto* reason = std::get_if<Undecided>(&outcome)) throw Undecided(*reason);
    return std::get<Rows>(outcome);
  }

  std::vector<Formula> formulas;
  std::vector<Rows> inputs;

 private:
  using Outcome = std::variant<Rows, Undecided>;

  std::vector<Outcome> run_all(const Strings& flags) {
    const std::vector<CompiledSubject> compiled = compile(flags);
    const TimeoutScope timed(heartbeat_);

    std::vector<Outcome> all;
    for (std::size_t i = 0; i < formulas.size(); ++i) {
      const std::unique_ptr<Subject> subject = load_subject(device_, compiled[i]);
      if (inputs.size() == i)
        inputs.push_back(make_rows(formulas[i], subject->signature().inputs, request_.options.seed));
      if (subject->signature().inputs != inputs[i].formats)
        throw CompileError("these flags change the function's signature");
      try {
        Rows outputs = subject->run(inputs[i]);
        if (formulas[i].user && !device_.info().is_model && subject->run(inputs[i]).bits != outputs.bits)
          throw Undecided(
              "two runs of the same build give different results, so no change can be blamed on a flag");
        all.emplace_back(std::move(outputs));
      } catch (const Undecided& reason) {
        all.emplace_back(reason);
      }
      ++heartbeat_.beats;
    }
    return all;
  }

  Compiler& compiler_;
  Device& device_;
  const MatrixRequest& request_;
  Heartbeat& heartbeat_;
  std::map<Strings, std::vector<Outcome>> outputs_;
  std::map<Strings, InputError> rejected_;
};

// One formula under any flags. With `other`, each observation is a pair: that compiler's results and this
// one's.
class FormulaExperiment final : public Experiment {
 public:
  FormulaExperiment(FormulaBuilds& builds, std::size_t formula, FormulaBuilds* other = nullptr)
      : builds_(builds), formula_(formula), other_(other) {}

  FlagBlame flag_blame = FlagBlame::by_position;
  std::function<CauseKind()> identify;

  [[nodiscard]] Interventions interventions() const override {
    const CompilerFamily family = builds_.compiler().family();
    return {.pins = {pins_of(family).front()}, .compiler = family, .flag_blame = flag_blame};
  }
  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    const Rows* own = &builds_.outputs(conditions.flags, formula_);
    if (other_ == nullptr) return {.outputs = Pair(own, own)};
    // The only pin is against contraction, which the other compiler may spell differently.
    Strings flags = other_->with_given({});
    if (flags != conditions.flags) flags.push_back(no_contraction_flag(other_->compiler().family()));
    const Rows* theirs = &other_->outputs(flags, formula_);
    return {2, theirs->bits == own->bits ? 1U : 2U, Pair(theirs, own)};
  }
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override {
    return differing_rows(*one.as<Pair>().first, *other.as<Pair>().second);
  }
  CauseKind kind_shown_by_outputs() override { return identify ? identify() : CauseKind::unknown; }

 private:
  using Pair = std::pair<const Rows*, const Rows*>;
  FormulaBuilds& builds_;
  std::size_t formula_;
  FormulaBuilds* other_;
};

}  // namespace lastbit
