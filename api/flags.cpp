// `flags`: of the built-in probes, a function, a function's error or a whole program.
#include <algorithm>
#include "api/session.h"
#include "compiler_checks/flag_matrix.h"
#include "probes/comparisons/comparison.h"
#include "probes/engine/sweep.h"

namespace lastbit::api {
namespace {

// Refuses each option that this way of running `flags` would not use.
void require_usable_options(const Session& session, const Flags& given) {
  const bool is_program = !given.build.empty();
  if (is_program == given.run.empty() || (is_program && !given.function.empty()))
    throw InputError("give FILE:FUNCTION, or both --build and --run, or neither");
  if (is_program && !given.id.empty()) throw InputError("--as is for a function, not for --build and --run");
  if (given.id.empty() && session.options.bounds.any())
    throw InputError("{} needs --as, which names the function to compare with, such as exp.f32",
                     session.given.max_ulp ? "--max-ulp" : "a bound on the error");
  if (!given.subject.empty() && (given.id.empty() || !given.function.empty()))
    throw InputError(
        "--subject chooses among the built-in subjects of --as ID; give --as, and no FILE:FUNCTION");
  if (given.id.empty() && !session.options.inputs.empty() && given.function.empty()) {
    throw InputError(is_program ? "--inputs does not apply to --build and --run: the program has its own"
                                : "--inputs needs --as or FILE:FUNCTION: the built-in test expressions "
                                  "always get a seeded sample");
  }
  if ((!given.type.empty() || !given.ranges.empty()) &&
      (given.function.empty() || (given.id.empty() && session.options.inputs.empty())))
    throw InputError("--type and --range need FILE:FUNCTION, and either --as or --inputs");
  if (given.length && (given.function.empty() || !given.id.empty() || !session.options.inputs.empty()))
    throw InputError("--length needs FILE:FUNCTION, and neither --as nor --inputs");
  if (is_program && session.given.baseline.empty() && session.options.seed != SweepOptions{}.seed)
    throw InputError("--seed does not apply to --build and --run: the program makes its own inputs");
  if (is_program && session.targets.size() > 1) {
    throw InputError(
        "with --build, give at most one --target and one --compiler: they only say whose flag sets to use, "
        "and the build command chooses the compiler");
  }
}

// A flag set may be for only one of several compilers, but it must be for one.
void require_each_flag_set_ran(const Session& session) {
  const std::vector<Result>& results = session.report.results;
  if (std::ranges::any_of(results, [](const Result& result) { return result.flag_set.empty(); })) return;
  for (const std::string& name : session.options.flag_sets.names) {
    if (std::ranges::count(results, name, &Result::flag_set) == 0)
      throw InputError("the flag set {} is for another compiler; see 'lastbit list flags'", name);
  }
}

void run_formulas(Session& session, const Flags& given) {
  MatrixRequest request{formula_catalogue(), {}, session.options, session.preprocessing};
  std::erase_if(request.formulas, [](const Formula& formula) { return !formula.in_matrix; });
  if (given.length)
    request.preprocessing.push_back("-DLASTBIT_LENGTH=" +
                                    std::to_string(length_range.checked(*given.length)));
  if (!given.function.empty()) request.formulas = {user_formula(given.function)};
  // A target's compilers share one matrix.
  const std::vector<TargetChoice>& choices = session.targets;
  for (auto first = choices.begin(); first != choices.end();) {
    request.more_compilers.clear();
    auto next = first + 1;
    for (; next != choices.end() && next->name == first->name; ++next)
      request.more_compilers.push_back(next->compiler);
    run_flag_matrix(*first, request, session.report);
    first = next;
  }
  request.options.flag_sets = {};
  append(request.options.flags, request.preprocessing);
  find_disagreements(choices, {.formulas = request.formulas}, request.options, session.report);
}

}  // namespace

void carry_out(const Flags& request, Session& session) {
  require_usable_options(session, request);
  if (!request.id.empty()) {
    const Selection selection =
        request.function.empty()
            ? select_probes({id_of(parse_id(request.id))}, request.subject.empty() ? "*" : request.subject)
                  .selections.at(0)
            : user_probe(request.function, reference_named(request.id, request.type), request.ranges);
    for (const TargetChoice& target : session.targets)
      run_flag_costs(target, selection, session.with_preprocessing(), session.report);
    return require_each_flag_set_ran(session);
  }
  if (!session.options.inputs.empty()) {
    const SweepOptions options = session.with_preprocessing();
    const Selection selection = comparison_probe(
        request.function, "", {request.function, parse_user_function(request.function), options.flags}, {},
        format_of_type(request.type), request.ranges, session.targets.front(), options.flags);
    for (const TargetChoice& target : session.targets)
      run_flag_costs(target, selection, options, session.report);
  } else if (request.build.empty()) {
    run_formulas(session, request);
  } else {
    run_program_matrix(session.targets.front(),
                       {request.build, request.run, session.timeout_or(600), session.with_preprocessing()},
                       session.report);
  }
  require_each_flag_set_ran(session);
  warn_of_idle_flag_sets(session.report);
  if (request.function.empty()) session.excuse_unless(unless_beyond_model);
}

}  // namespace lastbit::api
