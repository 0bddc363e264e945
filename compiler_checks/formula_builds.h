// The formulas' results under one compiler, remembered for each list of flags.
#pragma once

#include <map>
#include <variant>

#include "causes/flag_search.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/contraction/formula_inputs.h"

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

class Builds {
 public:
  Builds(Device& device, Compiler& compiler, const MatrixRequest& request, std::vector<Formula> chosen,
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

  [[nodiscard]] std::string compile(const Strings& flags) const {
    return compile_formulas(compiler_, formulas, joined(flags, request_.preprocessing));
  }

  // Throws InputError if the compiler rejects the flags, and Undecided if a model cannot give the results.
  const Rows& outputs(const Strings& flags, std::size_t formula) {
    if (!outputs_.contains(flags)) outputs_[flags] = run_all(flags);
    const Outcome& outcome = outputs_[flags].at(formula);
    if (const auto* reason = std::get_if<Undecided>(&outcome)) throw Undecided(*reason);
    return std::get<Rows>(outcome);
  }

  // Both sides are built with `base` first.
  Difference difference(std::size_t formula, const Strings& base) {
    return [this, formula, base](const Strings& before, const Strings& after) -> std::optional<Positions> {
      const Rows* one = outputs_if_accepted(base, before, formula);
      const Rows* other = outputs_if_accepted(base, after, formula);
      return one != nullptr && other != nullptr ? std::optional(differing_rows(*one, *other)) : std::nullopt;
    };
  }

  std::vector<Formula> formulas;
  std::vector<Rows> inputs;

 private:
  using Outcome = std::variant<Rows, Undecided>;

  std::vector<Outcome> run_all(const Strings& flags) {
    const std::string binary = compile(flags);
    const TimeoutScope timed(heartbeat_);
    const std::unique_ptr<Module> module = device_.load(binary);
    std::vector<Outcome> all;
    for (std::size_t i = 0; i < formulas.size(); ++i) {
      const FormulaSubject subject(device_, *module, i);
      if (inputs.size() == i)
        inputs.push_back(make_rows(formulas[i], subject.input_formats(), request_.options.seed));
      if (subject.input_formats() != inputs[i].formats)
        throw CompileError("these flags change the function's signature");
      try {
        Rows outputs = subject.run(inputs[i]);
        if (formulas[i].user && !device_.info().is_model && subject.run(inputs[i]).bits != outputs.bits)
          throw Undecided("two runs of one build give other results, so no change can be laid to a flag");
        all.emplace_back(std::move(outputs));
      } catch (const Undecided& reason) {
        all.emplace_back(reason);
      }
      ++heartbeat_.beats;
    }
    return all;
  }

  const Rows* outputs_if_accepted(Strings flags, const Strings& more, std::size_t formula) {
    append(flags, more);
    try {
      return contains(rejected_, join_words(flags)) ? nullptr : &outputs(flags, formula);
    } catch (const InputError&) {
      rejected_.push_back(join_words(flags));
      return nullptr;
    } catch (const Undecided&) {
      return nullptr;
    }
  }

  Compiler& compiler_;
  Device& device_;
  const MatrixRequest& request_;
  Heartbeat& heartbeat_;
  std::map<Strings, std::vector<Outcome>> outputs_;
  Strings rejected_;
};

}  // namespace lastbit
