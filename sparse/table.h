// The reproducibility table: each routine, on each matrix, in each type of number, under each flag set.
#pragma once

#include <memory>
#include <vector>

#include "probes/engine/sweep.h"
#include "sparse/users/user_routine.h"

namespace lastbit::sparse {

inline constexpr unsigned usual_runs = 20;

struct TableRequest {
  std::vector<std::shared_ptr<const NamedMatrix>> matrices;  // Empty for generated ones that suit the target.
  Strings patterns;                                          // Globs over ids; empty for every routine.
  std::vector<NumberType> types;                             // Empty for the two that suit each matrix.
  unsigned runs = usual_runs;
  SweepOptions options;
  // For the survey: one matrix, no flag sets, and a vendor's routines only where its library is.
  bool is_short = false;
  std::optional<UserRoutine> user;  // With one, only the patterns add others.
  bool only_compiles = false;       // Into the cache. It gives no results.
};
LASTBIT_SENDABLE(TableRequest, matrices, patterns, types, runs, options, is_short, user, only_compiles)

// A pattern is a glob over ids, or the first parts of ids: "spmv.csr".
bool matches(const std::string& pattern, const std::string& id);
// Throws InputError for a pattern that matches nothing.
void require_patterns(const Strings& patterns);

TableRequest survey_request(const SweepOptions& options);

// What run_table has a worker do, with any routines.
std::vector<Job> table_jobs(const TableRequest& request, const std::vector<Routine>& catalogue,
                            Target& target, Heartbeat& heartbeat);

// Runs the user's routine once for a cell of the table, and leaves its bits in the file "output" of its
// folder. It is what `repeat` watches.
void run_users_cell(const TargetChoice& choice, const TableRequest& request, const std::string& matrix,
                    const std::string& type_name);

void run_table(const TargetChoice& choice, const TableRequest& request, Report& report);

}  // namespace lastbit::sparse
