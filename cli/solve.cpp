#include "sparse/solver/solve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/session.h"
#include "reports/text/sparse.h"
#include "sparse/matrices/numbers.h"
#include "sparse/solver/answer.h"
#include "sparse/solver/input_checks.h"

namespace lastbit::cli {
namespace {

struct SolveOptions {
  std::string matrix;
  std::string rhs;
  std::string solution;
  std::string library;
  std::string spmv;
  std::string type;
  std::string tolerance;
  std::string runs;
};

sparse::Stages stages_for(const SolveOptions& options) {
  if (!contains(Strings{"", "lastbit", "cusparse"}, options.library))
    throw InputError(fmt::format("--library takes lastbit or cusparse, not '{}'", options.library));
  sparse::Stages stages = options.library == "cusparse" ? sparse::cusparse_stages() : sparse::our_stages();
  if (options.spmv.empty()) return stages;
  stages.product = &sparse::routine_named(options.spmv);
  if (!contains(options.spmv, "spmv."))
    throw InputError(fmt::format("--spmv takes an SpMV, such as spmv.coo.atomic, not '{}'", options.spmv));
  return stages;
}

sparse::SolveRequest request_for(const SolveOptions& options) {
  sparse::SolveRequest request{.answer_name = options.solution, .stages = stages_for(options)};
  if (!options.type.empty()) request.format = &f32_or_f64(options.type);
  if (!options.runs.empty())
    request.runs = static_cast<unsigned>(whole_number("--runs", options.runs, 2, 10000));
  if (!options.tolerance.empty()) {
    request.tolerance = sparse::parse_number(options.tolerance);
    const bool is_fraction = request.tolerance > 0.0 && request.tolerance < 1.0;
    if (!is_fraction)
      throw InputError(
          fmt::format("--tolerance takes a number between 0 and 1, not '{}'", options.tolerance));
  }
  request.matrix = std::make_shared<sparse::NamedMatrix>(sparse::load_matrix(options.matrix));
  const sparse::Matrix& a = request.matrix->matrix;
  if (a.rows != a.columns) {
    throw InputError(fmt::format("{} is rectangular, {} by {}; a solve needs a square matrix", options.matrix,
                                 a.rows, a.columns));
  }
  request.right_side = {std::vector<double>(a.rows, 1), std::vector<double>(a.rows)};
  if (!options.rhs.empty()) request.right_side = sparse::read_vector(options.rhs, a.rows);
  for (int row = 0; row < a.rows; ++row) {
    if (!std::isfinite(request.right_side.values[row]))
      throw InputError(fmt::format("{}: the value for row {} is not finite", options.rhs, row));
  }
  if (!options.solution.empty()) request.answer = sparse::read_vector(options.solution, a.rows);
  return request;
}

void run(Session& session, const SolveOptions& options) {
  sparse::SolveRequest request = request_for(options);
  std::vector<Result>& results = session.report().results;
  results = sparse::check_inputs(*request.matrix);
  if (std::ranges::count(results, Verdict::fail, &Result::verdict) == 0) {
    for_each_run(session.targets(), session.sweep_options(),
                 [&](const TargetChoice& target, const SweepOptions& own) {
                   request.options = own;
                   request.options.supervision.timeout = session.timeout_or(Seconds(60));
                   sparse::solve(target, request, session.report());
                 });
  }
  if (request.answer) {
    const bool is_solved =
        results.back().as<SparseDetails>().solution && results.back().verdict <= Verdict::allowed;
    results.push_back(sparse::check_answer(
        request, is_solved ? *results.back().as<SparseDetails>().solution : std::vector<double>{}));
  }
  for (Result& result : results) result.matrix = options.matrix;
  session.finish(solve_text);
}

}  // namespace

Command solve_command() {
  const auto options = std::make_shared<SolveOptions>();
  return {
      "solve",
      "Conjugate gradients with IC(0): which stage is wrong or varies, and which rows an answer fails",
      {{"MATRIX", "FILE", "A Matrix Market file, or poisson2d:N or poisson3d:N", &options->matrix, true},
       {"--rhs", "FILE", "The right-hand side, as text or .npy. Default: ones", &options->rhs},
       {"--solution", "FILE", "An answer to check, as text or .npy", &options->solution},
       {"--library", "NAME", "Whose kernels: lastbit or cusparse. Default: lastbit", &options->library},
       {"--spmv", "ID", "Use this SpMV instead of the library's", &options->spmv},
       {"--type", "FORMAT", "f32 or f64. Default: f64", &options->type},
       {"--tolerance", "X", "The relative residual to reach, and to allow an answer", &options->tolerance},
       {"--runs", "N", "Runs of the whole solve. Default: 5", &options->runs}},
      [options](Session& session) { run(session, *options); },
      all_but_inputs};
}

}  // namespace lastbit::cli
