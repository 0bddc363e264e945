#include <algorithm>

#include "cli/session.h"
#include "probes/contraction.h"
#include "probes/disagreements.h"
#include "reports/targets_text.h"

namespace lastbit::cli {

Command sweep_command() {
  struct Given {
    Strings patterns;
    std::string subject = "*";
    UlpBound bound;
  };
  const auto given = std::make_shared<Given>();
  return {"sweep",
          "Run built-in probes against MPFR",
          {{"PATTERN", "", "An id such as fmin.f32, or a glob such as 'cast.f32.*'", &given->patterns, true},
           {"--subject", "GLOB", "Only the subjects with this name, such as fminf", &given->subject},
           given->bound.argument()},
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
            session.for_each_run([&](const TargetChoice& target, SweepOptions options) {
              options.max_ulp = given->bound.value();
              sweep(target, selections, options, session.report());
              sweep_contractions(target, formulas, options, session.report());
            });
            find_disagreements(session.targets(), selections, formulas, session.sweep_options(),
                               session.report());
            session.finish(sweep_text);
          }};
}

}  // namespace lastbit::cli
