// `sparse` and `solve`.
#include <algorithm>
#include <cmath>
#include "api/session.h"
#include "drift/programs/commands.h"
#include "sparse/solver/solve.h"
#include "sparse/table.h"
#include "support/cache.h"

namespace lastbit::api {
namespace {

const Format& f32_or_f64(const std::string& name) {
  if (name == "f32" || name == "float") return formats::f32;
  if (name == "f64" || name == "double") return formats::f64;
  throw InputError("--type takes f32 or f64, not '{}'", name);
}

sparse::NumberType number_type(const std::string& name) {
  static const std::map<std::string, std::string> other_names{
      {"float", "f32"}, {"double", "f64"}, {"complex64", "c64"}, {"complex128", "c128"}};
  const auto* const found =
      std::ranges::find(sparse::number_types, other_names.contains(name) ? other_names.at(name) : name,
                        &sparse::NumberType::name);
  if (found == sparse::number_types.end())
    throw InputError("--type takes f32, f64, c64 or c128, not '{}'", name);
  return *found;
}

sparse::UserRoutine users_routine(const Sparse& request, const Path& folder, Session& session) {
  if (request.routine.empty() || request.as.empty())
    throw InputError("--routine and --as go together, as in --routine spmv.cu:spmv --as spmv");
  sparse::problem_named(request.as);
  const sparse::UserRoutine user{request.routine, parse_user_function(request.routine), request.as, folder};
  for (TargetChoice& choice : session.targets) {
    if (user.function.is_python()) {
      choice.python = {user.function.python_use(), sparse::python_question(user)};
    } else if (!user.function.is_device_code() &&
               backend_for_source({}, user.function.file).language == Language::cpp) {
      if (!choice.is_automatic() && choice.backend->language != Language::cpp)
        throw InputError("{} has no kernels, so it runs on the host; use --target cpu", request.routine);
      choice.backend = &cpu_backend;
      choice.name = "cpu";
    }
  }
  return user;
}

// In one process the search can only tell rounding from the rest. `repeat` can edit a kernel and replay it.
void trace_on_gpu(const TargetChoice& choice, const sparse::TableRequest& table, Result& result,
                  const Session& session) {
  const auto is_unknown = [](const Cause& cause) { return cause.kind == CauseKind::unknown; };
  const auto is_placed = [](const Cause& cause) {
    return cause.kind != CauseKind::atomic_order || cause.other_locations.empty();
  };
  if (std::ranges::none_of(result.causes, is_unknown) && std::ranges::all_of(result.causes, is_placed))
    return;
  const auto in_worker = [](const TargetChoice& own, const sparse::TableRequest& asked,
                            const std::string& matrix, const std::string& type) {
    const auto once = [](const TargetChoice& a, const sparse::TableRequest& b, const std::string& c,
                         const std::string& d, WorkerLink&) { sparse::run_users_cell(a, b, c, d); };
    if (own.python.use == PythonUse::none) return sparse::run_users_cell(own, asked, matrix, type);
    run_in_worker({once, own, asked, matrix, type}, {.python = PythonUse::in_worker});
  };
  const Path& folder = table.user.value().folder;
  Report traced;
  drift::repeat({.program = {{.words = command_for({in_worker, choice, table, result.matrix, result.format},
                                                   folder / "work"),
                              .limit = session.timeout_or(600)},
                             {folder / "output"}},
                 .runs = 3,
                 .progress = session.options.supervision.on_progress},
                traced);
  std::vector<Cause> found;
  for (const Result& own : traced.results) {
    for (Cause cause : own.causes) {
      if (own.verdict != Verdict::fail || is_unknown(cause) || !cause.basis()) continue;
      cause.count = result.causes.front().count;
      cause.witness = result.causes.front().witness;
      const bool only_rounds = cause.kind == CauseKind::atomic_order || cause.kind == CauseKind::block_order;
      cause.allowed_by = only_rounds ? result.causes.front().allowed_by : "";
      if (!only_rounds) result.verdict = Verdict::fail;
      found.push_back(cause);
    }
  }
  if (!found.empty()) result.causes = found;
}

// A routine that does not apply is no failure, so long as something that its pattern names did run.
bool was_asked_for(const Result& skipped, const Sparse& request, const std::vector<Result>& results) {
  const auto ran_nothing = [&](const std::string& pattern) {
    return sparse::matches(pattern, skipped.id) && std::ranges::none_of(results, [&](const Result& other) {
             return other.verdict != Verdict::unavailable && other.target == skipped.target &&
                    (request.matrices.empty() || other.matrix == skipped.matrix) &&
                    sparse::matches(pattern, other.id);
           });
  };
  return skipped.verdict != Verdict::unavailable || skipped.matrix.empty() ||
         std::ranges::any_of(request.kernels.empty() ? Strings{"*"} : request.kernels, ran_nothing);
}

sparse::Stages stages_for(const Solve& options) {
  if (!contains(Strings{"lastbit", "cusparse"}, options.library))
    throw InputError("--library takes lastbit or cusparse, not '{}'", options.library);
  sparse::Stages stages = options.library == "cusparse" ? sparse::cusparse_stages() : sparse::our_stages();
  if (options.spmv.empty()) return stages;
  stages.product = &sparse::routine_named(options.spmv);
  if (!contains(options.spmv, "spmv.") || stages.product->task.conjugated)
    throw InputError("--spmv takes an SpMV, such as spmv.coo.atomic, not '{}'", options.spmv);
  return stages;
}

sparse::SolveRequest request_for(const Solve& options) {
  sparse::SolveRequest request{.answer_name = options.solution,
                               .stages = stages_for(options),
                               .format = &f32_or_f64(options.type),
                               .tolerance = options.tolerance,
                               .runs = static_cast<unsigned>(runs_range.checked(options.runs))};
  if (const double tolerance = options.tolerance.value_or(0.5);
      std::isnan(tolerance) || tolerance <= 0 || tolerance >= 1)
    throw InputError("--tolerance takes a number between 0 and 1, not '{}'", tolerance);
  request.matrix = std::make_shared<sparse::NamedMatrix>(sparse::load_matrix(options.matrix));
  const sparse::Matrix& a = request.matrix->matrix;
  if (a.is_complex)
    throw InputError("{} is complex; 'solve' takes a real matrix, and 'sparse' either kind", options.matrix);
  if (a.rows != a.columns) {
    throw InputError("{} is rectangular, {} by {}; a solve needs a square matrix", options.matrix, a.rows,
                     a.columns);
  }
  request.right_side = {std::vector<double>(a.rows, 1), std::vector<double>(a.rows)};
  if (!options.rhs.empty()) request.right_side = sparse::read_vector(options.rhs, a.rows);
  for (int row = 0; row < a.rows; ++row) {
    if (!std::isfinite(request.right_side.values[row]))
      throw InputError("{}: the value for row {} is not finite", options.rhs, row);
  }
  if (!options.solution.empty()) request.answer = sparse::read_vector(options.solution, a.rows);
  return request;
}

}  // namespace

void carry_out(const Sparse& request, Session& session) {
  sparse::require_patterns(request.kernels);
  sparse::TableRequest table{.patterns = request.kernels,
                             .runs = static_cast<unsigned>(runs_range.checked(request.runs)),
                             .options = session.options};
  table.options.supervision.timeout = session.timeout_or(60);
  if (!request.type.empty()) table.types = {number_type(request.type)};
  const ScratchFolder builds;
  if (!request.routine.empty() || !request.as.empty()) {
    table.user = users_routine(request, builds.path(), session);
    append(table.options.flags, session.preprocessing);
  }
  Strings names;
  append_each_once(names, request.matrices);
  for (const std::string& name : names) {
    table.matrices.push_back(std::make_shared<sparse::NamedMatrix>(sparse::load_matrix(name)));
    if (table.matrices.back()->matrix.is_complex && !table.types.empty() && !table.types[0].is_complex)
      throw InputError("{} is complex; give --type c64 or c128, or leave it out for both", name);
  }
  std::vector<Result>& results = session.report.results;
  for (const TargetChoice& target : session.targets) {
    const std::size_t first = results.size();
    sparse::run_table(target, table, session.report);
    for (Result& result : std::span(results).subspan(first)) {
      if (table.user && result.subject == request.routine && result.target.starts_with("cuda") &&
          result.flag_set == "default")
        trace_on_gpu(target, table, result, session);
    }
  }
  session.excuse_unless(
      [&](const Result& skipped) { return was_asked_for(skipped, request, session.report.results); });
}

void carry_out(const Solve& request, Session& session) {
  sparse::SolveRequest problem = request_for(request);
  std::vector<Result>& results = session.report.results;
  results = sparse::check_inputs(*problem.matrix);
  if (std::ranges::count(results, Verdict::fail, &Result::verdict) == 0) {
    for_each_run(session.targets, session.options, [&](const TargetChoice& target, const SweepOptions& own) {
      problem.options = own;
      problem.options.supervision.timeout = session.timeout_or(60);
      sparse::solve(target, problem, session.report);
    });
  }
  if (problem.answer) {
    const bool is_solved =
        results.back().as<SparseDetails>().solution && results.back().verdict <= Verdict::allowed;
    results.push_back(sparse::check_answer(
        problem, is_solved ? *results.back().as<SparseDetails>().solution : std::vector<double>{}));
  }
  for (Result& result : results) result.matrix = request.matrix;
}

}  // namespace lastbit::api
