// What every command returns. docs/json.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/details.h"
#include "reports/model/proof.h"

namespace lastbit {

// From best to worst.
enum class Verdict : std::uint8_t { pass, allowed, unavailable, inconclusive, fail };
inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"pass", "allowed", "unavailable", "inconclusive", "fail"});

enum class Evidence : std::uint8_t { measured, modelled, read_from_code };
inline constexpr auto evidence_names = std::to_array<std::string_view>({"measured", "modelled", "static"});

enum class CauseKind : std::uint8_t {
  contraction,
  reassociation,
  flush_to_zero,
  approximate_division,
  approximate_function,
  double_rounding,
  excess_precision,
  rounding_mode,
  overflow,
  underflow,
  nan_handling,
  signed_zero,
  atomic_order,
  block_order,
  launch_shape,
  uninitialised_memory,
  data_race,
  changed_input,
  changed_source,
  cancellation,
  invalid_operation,
  reduced_precision,
  changed_kernel,
  leak,
  unknown,
};
inline constexpr auto cause_names = std::to_array<std::string_view>({"contraction",
                                                                     "reassociation",
                                                                     "flush-to-zero",
                                                                     "approximate-division",
                                                                     "approximate-function",
                                                                     "double-rounding",
                                                                     "excess-precision",
                                                                     "rounding-mode",
                                                                     "overflow",
                                                                     "underflow",
                                                                     "nan-handling",
                                                                     "signed-zero",
                                                                     "atomic-order",
                                                                     "block-order",
                                                                     "launch-shape",
                                                                     "uninitialised-memory",
                                                                     "data-race",
                                                                     "changed-input",
                                                                     "changed-source",
                                                                     "cancellation",
                                                                     "invalid-operation",
                                                                     "reduced-precision",
                                                                     "changed-kernel",
                                                                     "leak",
                                                                     "unknown"});

inline std::string name_of(Verdict value) {
  return std::string(verdict_names.at(static_cast<unsigned>(value)));
}
inline std::string name_of(CauseKind value) {
  return std::string(cause_names.at(static_cast<unsigned>(value)));
}

struct Cause {
  CauseKind kind = CauseKind::unknown;
  Proof proof;
  std::optional<std::uint64_t> count;
  std::string detail;
  std::string location;
  std::string remedy;
  std::string allowed_by;  // Why the difference is permitted; empty if it is not.
  std::optional<Witness> witness;
  std::string flags;        // The fewest flags that bring the difference about.
  Strings other_locations;  // Where else it could be, if the evidence does not single out `location`.

  [[nodiscard]] std::optional<Basis> basis() const { return basis_of(proof); }
  bool operator==(const Cause&) const = default;
};

// What every kind of result has, and the details of its own kind.
struct Result {
  std::string id;
  std::string subject;
  std::string target;
  std::optional<std::string> flags;
  std::string inputs;
  std::optional<std::uint64_t> lane;  // Only where the lanes of a packed subject disagree.
  std::optional<Evidence> evidence;
  Verdict verdict = Verdict::inconclusive;
  std::string summary;
  std::optional<std::uint64_t> checked;
  std::optional<bool> exhaustive;
  std::optional<std::uint64_t> mismatches;
  std::string behaviour;
  std::vector<Cause> causes;
  std::vector<Witness> witnesses;
  Strings warnings;
  std::string format;
  std::optional<bool> incidental;      // Not run, but not asked for by name either.
  std::optional<std::uint64_t> lanes;  // Of a packed subject.
  std::string flag_set;
  std::string compiler;
  std::string digest;  // Of all the bits that were seen, where they are the same on every run.
  std::string kernel;
  std::string location;
  std::string matrix;
  std::optional<std::uint64_t> runs;
  std::optional<std::uint64_t> distinct;  // Outputs among the runs.
  Strings range;                          // Of each operand, if only some inputs were asked for.
  std::string against;                    // The function that it was compared with.
  Details details;

  template <class Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(details);
  }
  // Its details; empty ones if it is of another kind.
  template <class Kind>
  [[nodiscard]] const Kind& as() const {
    static const Kind none;
    return is<Kind>() ? std::get<Kind>(details) : none;
  }
  // Its details, made if it has none. Throws if it is of another kind.
  template <class Kind>
  Kind& edit() {
    return is<std::monostate>() ? details.emplace<Kind>() : std::get<Kind>(details);
  }

  bool operator==(const Result&) const = default;
};

struct TargetRecord {
  std::string name;  // "cpu", "cuda:1"
  std::string device;
  std::string driver;
  std::string compiler;

  bool operator==(const TargetRecord&) const = default;
};

struct Environment {
  std::string version;
  std::string date;
  std::uint64_t seed = 0;
  double seconds = 0;
  std::vector<TargetRecord> targets;

  bool operator==(const Environment&) const = default;
};

// The measured price of a cause's remedy. Times stay out of results, which are the same on every run.
struct Cost {
  std::string id;
  std::string format;
  std::string target;
  std::string matrix;
  std::string flag_set;
  CauseKind cause = CauseKind::unknown;
  std::string remedy;  // Another routine's id, or flags.
  double seconds = 0;
  double remedy_seconds = 0;
  std::optional<double> remedy_setup_seconds;

  bool operator==(const Cost&) const = default;
};

// An input on which one subject gives different bits on different targets.
struct Disagreement {
  std::string id;
  std::string subject;
  std::string flag_set;
  Strings inputs;
  Strings targets;
  Strings got;       // On each of those.
  std::string what;  // "the value", "the sign of zero", "which NaN" or "the digest".
  std::string text;  // The same for a person.

  bool operator==(const Disagreement&) const = default;
};

// A source file that shows one finding without lastbit.
struct Reproducer {
  std::string id;
  std::string subject;
  std::string file;
  std::string command;        // Builds and runs it, in its folder.
  std::optional<bool> shown;  // Whether it showed the finding here; absent if it could not be run.

  bool operator==(const Reproducer&) const = default;
};

// What one process knows of one job of a sweep.
struct Task {
  std::uint64_t stage = 0;
  std::uint64_t job = 0;  // Within its stage.
  Result label;
  TargetRecord machine;
  std::string build;  // A hash of the subject's machine code; empty if the job never ran.
  // It has done [begin, end) of the job's `size` inputs. A job that cannot be divided has size one.
  std::uint64_t size = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string tally;            // See probes/engine/tally.h.
  std::string seal;             // A hash of the tally.
  std::vector<Result> results;  // Of a job that has no tally.

  bool operator==(const Task&) const = default;
};

// What makes a report a shard or a checkpoint.
struct Partial {
  std::uint64_t version = 1;
  bool is_checkpoint = false;
  bool is_finished = false;
  Strings request;  // What was asked for, a setting a line.
  std::uint64_t shard = 1;
  std::uint64_t shards = 1;
  std::vector<Task> tasks;

  bool operator==(const Partial&) const = default;
};

// The command that made a report, which decides how it is laid out.
enum class Maker : std::uint8_t {
  several,
  survey,
  targets,
  list,
  sweep,
  check,
  explain,
  flags,
  inspect,
  sparse,
  solve,
  record,
  repeat,
  diff,
  bisect,
  find_nan,
  invariance
};
inline constexpr auto maker_names = std::to_array<std::string_view>(
    {"several", "survey", "targets", "list", "sweep", "check", "explain", "flags", "inspect", "sparse",
     "solve", "record", "repeat", "diff", "bisect", "find-nan", "invariance"});
// `several` for a word that names no such command.
Maker maker_named(std::string_view name);

struct Report {
  std::string command;  // As typed.
  Maker made_by = Maker::several;
  Environment environment;
  std::vector<Result> results;
  Strings warnings;
  std::optional<std::vector<Result>> changes;  // From the baseline, if there is one.
  std::vector<Cost> costs;
  std::vector<Disagreement> disagreements;
  std::vector<Reproducer> reproducers;
  std::optional<Partial> partial;

  bool operator==(const Report&) const = default;
};

// "1.4994", or "2.1e+09".
std::string ulps_text(double ulps);

// It is unavailable, and not merely a routine that is not meant for its matrix.
bool could_not_run(const Result& result);

// Each is null where the result does not say.
const Format* format_of_inputs(const Result& result);
const Format* format_of_outputs(const Result& result);

// The low bits that the inputs of one Binade may differ in. There are at most 512 of those, so f64's span
// eight.
inline int bits_within_binade(const Format& format) {
  return std::max(format.fraction_bits, format.width() - 9);
}

// "NVIDIA H100; CUDA 13.0; NVRTC 13.0"
std::string machine_text(const TargetRecord& target);

// A cause whose proof earns no basis is only a suspicion: it becomes `unknown`, with no remedy.
void withdraw_unproven_causes(Result& result);

// The kinds of its causes, each once.
Strings kinds_of(const Result& result);

std::map<Verdict, std::uint64_t> count_verdicts(const std::vector<Result>& results);

}  // namespace lastbit
