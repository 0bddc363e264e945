// Sweeps on a target: of the built-in probes that patterns choose, of the survey's, or of the user's
// function.
#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "probes/contraction/formula.h"
#include "probes/engine/probe.h"
#include "reports/model/result.h"
#include "subjects/rows/row_subject.h"
#include "targets/flag_sets.h"
#include "targets/jobs.h"

namespace lastbit {

class Ledger;
// A ledger stays in the calling process: a worker gets a null pointer.
LASTBIT_SENT_AS_TEXT(Ledger*, "", nullptr)

// The user's. A result passes if it meets any of them.
struct ErrorBounds {
  std::optional<double> ulps;
  std::optional<double> absolute;
  std::optional<double> relative;

  [[nodiscard]] bool any() const { return ulps || absolute || relative; }
  [[nodiscard]] kernels::Limit limit() const;
  // "2 ULP (--max-ulp)"
  [[nodiscard]] std::string text() const;
};
LASTBIT_SENDABLE(ErrorBounds, ulps, absolute, relative)

struct SweepOptions {
  Strings inputs;  // The input sets to run; empty for each probe's usual ones.
  Strings flags;
  FlagSetChoice flag_sets;  // A sweep runs under each that is named, after `flags`.
  std::uint64_t seed = 1;
  Supervision supervision;
  ErrorBounds bounds;  // For all but casts, min and max.
  // On the host, leave out what is slow there: the 2^32 pairs of a 16-bit min or max, the saturating twins of
  // casts, the 2^32 inputs of a function, and the rebuilds that reduce a flag set.
  bool brief = false;
  bool only_measures = false;  // No function is held to a bound.
  Ledger* ledger = nullptr;    // For a sweep that is divided, or has a checkpoint.
};
LASTBIT_SENDABLE(SweepOptions, inputs, flags, flag_sets, seed, supervision, bounds, brief, only_measures,
                 ledger)

// The flags of one run of a sweep, which is under at most one named set.
Strings flags_in_force(const SweepOptions& options, CompilerFamily family);
// Says in the result where and how it was run.
void mark_as_run(Result& result, const Target& target, const SweepOptions& options);
void mark_as_emulated(Result& result, const CompiledSubject& compiled);
// The options of each run: one for each named flag set, or else just these.
std::vector<SweepOptions> one_for_each_flag_set(const SweepOptions& options);

using SweepRun = std::function<void(const TargetChoice&, const SweepOptions&)>;
// Calls `run` for each target and named flag set.
void for_each_run(const std::vector<TargetChoice>& targets, const SweepOptions& options, const SweepRun& run);

// Probes that were asked for together. If the target offers none of them, that is a result.
struct Selection {
  std::string name;
  std::vector<Probe> probes;
};
LASTBIT_SENDABLE(Selection, name, probes)

// All that one command sweeps.
struct ProbeSet {
  std::vector<Selection> selections;
  std::vector<Formula> formulas;
  std::vector<RowProbe> rows;
  std::optional<Rival> rival_of_rows;
};
LASTBIT_SENDABLE(ProbeSet, selections, formulas, rows, rival_of_rows)

// One selection a pattern. Throws InputError for a pattern or a subject that matches nothing anywhere.
ProbeSet select_probes(const Strings& patterns, const std::string& subject_pattern);
Selection survey_probes();
// `function` is FILE:FUNCTION. Throws InputError.
Selection user_probe(const std::string& function, const Specification& specification, const Strings& ranges,
                     const std::string& arrays = "");

// Throws InputError for an input set that none of the probes has.
void sweep(const TargetChoice& choice, const ProbeSet& probes, const SweepOptions& options, Report& report);

// A Python function's sweeps are followed by a result for its other layouts. One that passes becomes a
// sentence of the first sweep's, and one that alone fails comes first.
void fold_layouts(std::vector<Result>& results);

// Finds inputs on which one subject gives different bits on different targets.
// Follows the runs that filled the report. Each subject that two targets ran is run again on all of them, on
// special values and on every witness that any found. It adds nothing for a single target.
void find_disagreements(const std::vector<TargetChoice>& choices, const ProbeSet& swept,
                        const SweepOptions& options, Report& report);

// Finds the inputs on which a subject crashes or hangs.
// Adds a cause to the result of a lost sweep, with the least such input as its witness if reruns find one. If
// few inputs crash, all the others are run too, and the result gets a digest of both.
void find_lost_inputs(Result& result, const WorkerEnd& end, const TargetChoice& choice, const Probe& probe,
                      const SweepOptions& options);

}  // namespace lastbit
