// `sparse` and `solve`.
#include <algorithm>
#include <cmath>
#include "api/session.h"
#include "sparse/solver/solve.h"
#include "sparse/table.h"

namespace lastbit::api {
namespace {

const Format& f32_or_f64(const std::string& name) {
  if (name == "f32" || name == "float") return formats::f32;
  if (name == "f64" || name == "double") return formats::f64;
  throw InputError("--type takes f32 or f64, not '{}'", name);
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
  if (!contains(options.spmv, "spmv."))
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
  if (!request.type.empty()) table.formats = {&f32_or_f64(request.type)};
  Strings names;
  append_each_once(names, request.matrices);
  for (const std::string& name : names)
    table.matrices.push_back(std::make_shared<sparse::NamedMatrix>(sparse::load_matrix(name)));
  for (const TargetChoice& target : session.targets) sparse::run_table(target, table, session.report);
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
