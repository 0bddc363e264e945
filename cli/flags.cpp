#include "cli/session.h"
#include "compiler_checks/flag_costs.h"
#include "compiler_checks/flag_matrix.h"
#include "compiler_checks/program_matrix.h"
#include "probes/disagreements.h"
#include "reports/accuracy_text.h"
#include "reports/matrix_text.h"

namespace lastbit::cli {
namespace {

struct Given {
  std::string function;
  std::string build;
  std::string run;
  Preprocessing preprocessing;
  std::string id;
  std::string subject = "*";
  UlpBound bound;
};

void run_costs(Session& session, const Given& given) {
  if (!given.build.empty()) throw InputError("--as is for a function, not for --build and --run");
  const Selection selection = given.function.empty()
                                  ? select_probes({id_of(parse_id(given.id))}, given.subject).at(0)
                                  : user_probe(given.function, given.id);
  SweepOptions options = session.sweep_options();
  append(options.flags, given.preprocessing.flags());
  options.max_ulp = given.bound.value();
  for (const TargetChoice& target : session.targets())
    run_flag_costs(target, selection, options, session.report());
  session.finish(accuracy_text);
}

void run_formulas(Session& session, const Given& given) {
  MatrixRequest request{formula_catalogue(), {}, session.sweep_options(), given.preprocessing.flags()};
  std::erase_if(request.formulas, [](const Formula& formula) { return !formula.in_matrix; });
  if (!given.function.empty()) request.formulas = {user_formula(given.function)};
  // A target's compilers share one matrix.
  const std::vector<TargetChoice>& choices = session.targets();
  for (auto first = choices.begin(); first != choices.end();) {
    request.more_compilers.clear();
    auto next = first + 1;
    for (; next != choices.end() && next->name == first->name; ++next)
      request.more_compilers.push_back(next->compiler);
    run_flag_matrix(*first, request, session.report());
    first = next;
  }
  request.options.flag_sets = {};
  append(request.options.flags, request.preprocessing);
  find_disagreements(choices, {}, request.formulas, request.options, session.report());
}

}  // namespace

Command flags_command() {
  const auto given = std::make_shared<Given>();
  std::vector<Argument> arguments = given->preprocessing.arguments();
  arguments.insert(
      arguments.begin(),
      {{"FUNCTION", "FILE:FUNCTION", "Your own function, instead of the built-in probes", &given->function},
       {"--build", "CMD", "A shell command that builds a program; it holds {flags}", &given->build},
       {"--run", "CMD", "A shell command that runs it; its output is compared", &given->run},
       {"--as", "ID", "Measure the error of this math function under each flag set, such as exp.f32",
        &given->id},
       {"--subject", "GLOB", "With --as, only the built-in subjects with this name", &given->subject},
       given->bound.argument()});
  return {"flags", "What each set of compiler flags changes", arguments, [given](Session& session) {
            if (given->build.empty() != given->run.empty() ||
                (!given->build.empty() && !given->function.empty())) {
              throw InputError("give FILE:FUNCTION, or both --build and --run, or neither");
            }
            if (!given->id.empty()) return run_costs(session, *given);
            if (given->bound.value()) throw InputError("--max-ulp needs --as");
            if (given->build.empty()) {
              run_formulas(session, *given);
            } else {
              ProgramRequest request{given->build, given->run, session.timeout_or(Seconds(600)),
                                     session.sweep_options()};
              append(request.options.flags, given->preprocessing.flags());
              run_program_matrix(session.targets().front(), request, session.report());
            }
            warn_of_idle_flag_sets(session.report());
            session.finish(matrix_text, given->function.empty() ? unless_beyond_model : nullptr);
          }};
}

}  // namespace lastbit::cli
