// A probe is a subject to sweep, with the rule that it should follow and the liberties that it may take.
#pragma once

#include <string>
#include <vector>

#include "probes/engine/permits.h"
#include "probes/kernels/inputs.h"
#include "semantics/domain.h"
#include "subjects/compile.h"

namespace lastbit {

// The header that gives a built-in subject the C library's math functions, on any target.
inline constexpr const char* c_math = "targets/shims/c_math.h";

inline constexpr const char* arithmetic_header = "lastbit/lastbit.h";

// The function that another is compared with.
struct Rival {
  std::string subject;
  UserFunction function;
  Strings flags;
  std::optional<TargetChoice> target;  // Unless it has the other's, and its compiler.
};
LASTBIT_SENDABLE(Rival, subject, function, flags, target)

struct Probe {
  Specification specification;
  std::string subject;

  // A built-in subject is an expression in its operands, which have this type.
  std::string type;
  std::string expression;
  Strings headers;
  Strings needs;  // Features of the compiler.

  // The user's subject is a function in a file.
  Path file;
  std::string function;

  std::vector<Permit> permits;
  std::string only_inputs;  // For a subject that is made for one input set.
  bool in_survey = false;
  bool rounds_correctly = false;  // Of a function: a standard or its vendor says so.

  Strings range;  // Of each operand; empty for all its encodings.
  std::optional<Rival> rival;

  [[nodiscard]] Domain domain() const { return parse_domain(range, specification); }
  [[nodiscard]] bool is_python() const { return UserFunction{file}.is_python(); }
  [[nodiscard]] bool is_built_in() const { return file.empty(); }
};
LASTBIT_SENDABLE(Probe, specification, subject, type, expression, headers, needs, file, function, permits,
                 only_inputs, in_survey, rounds_correctly, range, rival)

// Compiles the probes; see compile_subjects.
std::vector<CompiledSubject> compile_probes(Compiler& compiler, const std::vector<Probe>& probes,
                                            const Strings& flags, unsigned threads, Heartbeat& heartbeat);

// The folders that the engine's kernels need. The first is their own.
std::vector<Path> probe_include_folders();

// The result on each of a few inputs.
std::vector<kernels::U64> results_on(const Subject& subject, const std::vector<kernels::Operands>& inputs);

std::vector<Value> values_of(const Specification& specification, kernels::Operands operands);

}  // namespace lastbit
