// Subjects that take whole rows: sums, dot and matrix products, matrix instructions and quantizers.
#pragma once

#include "semantics/row_rule.h"
#include "subjects/compile.h"

namespace lastbit {

struct RowProbe {
  RowRule rule;
  std::string subject;
  std::optional<UserFunction> user;
  std::string code;  // Of a built-in one: a function of the header's, or a kernel of built_in/mma.cu.
};
LASTBIT_SENDABLE(RowProbe, rule, subject, user, code)

std::vector<RowProbe> built_in_rows();

// Empty if the target has it.
std::string why_not_offered(const RowProbe& probe, const Target& target);

// Operands in the host's memory. `b` is empty for a plain sum.
struct RowOperands {
  std::string_view a;
  std::string_view b;
  std::uint32_t stride = 0;  // In bytes.

  [[nodiscard]] std::uint32_t rows() const { return a.size() / stride; }
};

class SumSubject {
 public:
  virtual ~SumSubject() = default;
  // The bits of each row's result, side by side.
  virtual std::string run(const RowOperands& operands) = 0;
};

class BlockSubject {
 public:
  struct Quantized {
    const void* scales;
    const void* codes;
  };

  virtual ~BlockSubject() = default;
  // All is on the device, and lasts until the next run.
  virtual Quantized run(const void* blocks, std::uint32_t count) = 0;
};

// Each throws InputError if the user's function does not compile, or has another signature.
std::unique_ptr<SumSubject> load_sum(Target& target, const RowProbe& probe, const Strings& flags);
std::unique_ptr<BlockSubject> load_quantizer(Target& target, const RowProbe& probe, const Strings& flags);

// For TargetChoice.
Strings python_question(const UserFunction& function, const RowRule& rule);

}  // namespace lastbit
