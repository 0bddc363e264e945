#include <algorithm>

#include "cli/sweep_arguments.h"

namespace lastbit::cli {

Command sweep_command() {
  struct Given {
    Strings patterns;
    std::string subject = "*";
    SweepArguments shared;
  };
  const auto given = std::make_shared<Given>();
  std::vector<Argument> arguments{
      {"PATTERN", "", "An id such as fmin.f32, or a glob such as 'cast.f32.*'", &given->patterns, true},
      {"--subject", "GLOB", "Only the subjects with this name, such as fminf", &given->subject}};
  given->shared.add_to(arguments);
  return {"sweep",
          "Run built-in probes against MPFR",
          arguments,
          [given](Session& session) {
            const std::vector<Selection> selections = select_probes(given->patterns, given->subject);
            std::vector<Formula> formulas;
            for (const std::string& pattern : given->patterns) {
              for (const Formula& formula : select_formulas(pattern, given->subject)) {
                const auto same = [&](const Formula& other) {
                  return other.code == formula.code && other.type == formula.type &&
                         other.needs == formula.needs;
                };
                if (std::ranges::none_of(formulas, same)) formulas.push_back(formula);
              }
            }
            const Strings& inputs = session.sweep_options().inputs;
            if (selections.empty() && !inputs.empty() && inputs != Strings{"random"})
              throw InputError("the only input set of contract.* is random");
            const std::string what =
                join_words(joined(joined({"sweep"}, given->patterns), {"--subject", given->subject}));
            given->shared.run(session, what, selections, formulas, {});
          },
          every_shared_option,
          true};
}

}  // namespace lastbit::cli
