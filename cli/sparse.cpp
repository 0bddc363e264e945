#include <algorithm>

#include "cli/session.h"
#include "reports/text/sparse.h"
#include "sparse/table.h"

namespace lastbit::cli {
namespace {

struct SparseOptions {
  Strings matrices;
  Strings patterns;
  std::string type;
  std::string runs;
};

// A routine that does not apply is no failure, so long as something that its pattern names did run.
bool was_asked_for(const Result& skipped, const SparseOptions& options, const std::vector<Result>& results) {
  const auto ran_nothing = [&](const std::string& pattern) {
    return sparse::matches(pattern, skipped.id) && std::ranges::none_of(results, [&](const Result& other) {
             return other.verdict != Verdict::unavailable && other.target == skipped.target &&
                    (options.matrices.empty() || other.matrix == skipped.matrix) &&
                    sparse::matches(pattern, other.id);
           });
  };
  return skipped.verdict != Verdict::unavailable || skipped.matrix.empty() ||
         std::ranges::any_of(options.patterns.empty() ? Strings{"*"} : options.patterns, ran_nothing);
}

void run(Session& session, const SparseOptions& options) {
  sparse::require_patterns(options.patterns);
  sparse::TableRequest request{.patterns = options.patterns, .options = session.sweep_options()};
  request.options.supervision.timeout = session.timeout_or(Seconds(60));
  if (!options.type.empty()) request.formats = {&f32_or_f64(options.type)};
  if (!options.runs.empty())
    request.runs = static_cast<unsigned>(whole_number("--runs", options.runs, 2, 10000));
  Strings names;
  for (const std::string& name : options.matrices) append_once(names, name);
  for (const std::string& name : names)
    request.matrices.push_back(std::make_shared<sparse::NamedMatrix>(sparse::load_matrix(name)));
  for (const TargetChoice& target : session.targets()) sparse::run_table(target, request, session.report());
  session.finish(sparse_text, [&](const Result& skipped) {
    return was_asked_for(skipped, options, session.report().results);
  });
}

}  // namespace

Command sparse_command() {
  const auto options = std::make_shared<SparseOptions>();
  return {"sparse",
          "Which sparse routines give the same bits on each run and under each flag set, and why not",
          {{"MATRIX", "FILE", "Matrix Market files, or poisson2d:N, poisson3d:N or powerlaw:N",
            &options->matrices},
           {"--kernel", "GLOB", "Only these routines, such as 'spmv.*'; may be repeated", &options->patterns},
           {"--type", "FORMAT", "f32 or f64. Default: both", &options->type},
           {"--runs", "N", "Runs under each flag set. Default: 20", &options->runs}},
          [options](Session& session) { run(session, *options); },
          all_but_inputs,
          /*shares_gpus=*/false,
          /*runs_every_flag_set=*/true};
}

}  // namespace lastbit::cli
