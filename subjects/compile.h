// From a subject's source to the subject on a device.
#pragma once

#include "semantics/row_rule.h"
#include "semantics/specification.h"
#include "subjects/subject.h"
#include "subjects/user_function.h"
#include "support/heartbeat.h"
#include "targets/target.h"

namespace lastbit {

struct SubjectSource {
  std::string name;  // For messages.
  // The rule whose operands and result it is adapted to. Without one it is a formula: it keeps its own
  // signature.
  std::optional<Specification> specification;
  std::optional<UserFunction> user;
  // A built-in one is an expression in a, b and c of this type or, if a formula, a function NAME over T.
  std::string type;
  std::string code;
  Strings headers;
  std::optional<RowRule> rows;  // In place of a specification, for a function of whole rows.
};

// Several subjects share one binary, since reading the vendor's headers is most of a compilation.
struct SharedBinary {
  std::string bytes;
  std::unique_ptr<Module> module;  // Loaded on first use.
  // Of the user's function. These are not sent to another process.
  std::string text;
  Reading reading;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(bytes);
  }
};

struct CompiledSubject {
  std::shared_ptr<SharedBinary> binary;  // Null if it did not compile.
  std::size_t index = 0;                 // Within the binary.
  std::optional<Specification> specification;
  std::string failure;

  // The name of its code in the binary.
  [[nodiscard]] std::string kernel() const;
  // The parts of CUDA that it uses, and that stand-ins on the host do for it.
  [[nodiscard]] Strings emulated() const;
};
LASTBIT_SENDABLE(CompiledSubject, binary, index, specification, failure)

// One binary for them all, which must be of one kind. Throws CompileError, or for the user's function
// InputError.
std::vector<CompiledSubject> compile_together(Compiler& compiler, const std::vector<SubjectSource>& sources,
                                              const Strings& flags);

// In batches, so that one that this compiler lacks fails alone. If the user's does not compile, throws
// InputError.
std::vector<CompiledSubject> compile_subjects(Compiler& compiler, const std::vector<SubjectSource>& sources,
                                              const Strings& flags, unsigned threads, Heartbeat& heartbeat);

// What the user's function takes and returns. An overloaded one or a template is given that format.
kernels::SignatureShape signature_of(Target& target, const SubjectSource& source, const Format& in,
                                     const Strings& flags);

// The subject must not outlive the compiled binary that it is loaded from.
std::unique_ptr<Subject> load_subject(Device& device, const CompiledSubject& compiled);

// The folders from which "subjects/kernels/adapter.h" and <lastbit/lastbit.h> can be included.
std::vector<Path> subject_include_folders();

// "a", "a, b" or "a, b, c".
inline std::string operands_text(int count) { return std::string("a, b, c").substr(0, (3 * count) - 2); }

}  // namespace lastbit
