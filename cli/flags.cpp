#include <fmt/core.h>

#include <algorithm>

#include "cli/session.h"
#include "compiler_checks/flag_costs.h"
#include "compiler_checks/flag_matrix.h"
#include "compiler_checks/program_matrix.h"
#include "probes/engine/disagreements.h"
#include "reports/text/accuracy.h"
#include "reports/text/matrix.h"

namespace lastbit::cli {
namespace {

struct Given {
  std::string function;
  std::string build;
  std::string run;
  Preprocessing preprocessing;
  std::string id;
  std::string subject;
  UlpBound bound;
};

// Refuses each option that this way of running `flags` would not use.
void require_usable_options(const Session& session, const Given& given) {
  const bool is_program = !given.build.empty();
  if (is_program == given.run.empty() || (is_program && !given.function.empty()))
    throw InputError("give FILE:FUNCTION, or both --build and --run, or neither");
  if (is_program && !given.id.empty()) throw InputError("--as is for a function, not for --build and --run");
  if (given.id.empty() && given.bound.value()) throw InputError("--max-ulp needs --as");
  if (!given.subject.empty() && (given.id.empty() || !given.function.empty()))
    throw InputError(
        "--subject chooses among the built-in subjects of --as ID; give --as, and no FILE:FUNCTION");
  if (given.id.empty() && !session.sweep_options().inputs.empty()) {
    throw InputError(
        is_program
            ? "--inputs does not apply to --build and --run: the program has its own"
            : "--inputs needs --as: without it, flags always runs a seeded sample. To hold a function "
              "to its bits on every input, use 'lastbit check --as ID' with --flag-set and --baseline");
  }
  if (is_program && !session.has_baseline() && session.sweep_options().seed != SweepOptions{}.seed)
    throw InputError("--seed does not apply to --build and --run: the program makes its own inputs");
  if (is_program && session.targets().size() > 1) {
    throw InputError(
        "with --build, give at most one --target and one --compiler: they only say whose flag sets to "
        "use, and the build command chooses the compiler");
  }
}

// A flag set may be for only one of several compilers, but it must be for one.
void require_each_flag_set_ran(const Session& session, const std::vector<Result>& results) {
  if (std::ranges::any_of(results, [](const Result& result) { return result.flag_set.empty(); })) return;
  for (const std::string& name : session.sweep_options().flag_sets.names) {
    if (std::ranges::count(results, name, &Result::flag_set) == 0)
      throw InputError(
          fmt::format("the flag set {} is for another compiler; see 'lastbit list flags'", name));
  }
}

void run_costs(Session& session, const Given& given) {
  const Selection selection =
      given.function.empty()
          ? select_probes({id_of(parse_id(given.id))}, given.subject.empty() ? "*" : given.subject).at(0)
          : user_probe(given.function, given.id);
  SweepOptions options = session.sweep_options();
  append(options.flags, given.preprocessing.flags());
  options.max_ulp = given.bound.value();
  for (const TargetChoice& target : session.targets())
    run_flag_costs(target, selection, options, session.report());
  require_each_flag_set_ran(session, session.report().results);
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

void run_flags(Session& session, const Given& given) {
  require_usable_options(session, given);
  if (!given.id.empty()) return run_costs(session, given);
  if (given.build.empty()) {
    run_formulas(session, given);
  } else {
    ProgramRequest request{given.build, given.run, session.timeout_or(Seconds(600)), session.sweep_options()};
    append(request.options.flags, given.preprocessing.flags());
    run_program_matrix(session.targets().front(), request, session.report());
  }
  require_each_flag_set_ran(session, session.report().results);
  warn_of_idle_flag_sets(session.report());
  session.finish(matrix_text, given.function.empty() ? unless_beyond_model : nullptr);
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
  return {.name = "flags",
          .help = "What each set of compiler flags changes",
          .arguments = arguments,
          .run = [given](Session& session) { run_flags(session, *given); },
          .runs_every_flag_set = true};
}

}  // namespace lastbit::cli
