// A formula is a function of several numbers, run to see how the compiler evaluates it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "subjects/compile.h"

namespace lastbit {

enum class RowKind : std::uint8_t {
  ordinary,  // Normal numbers of similar size, led by those that best tell the contractions apart.
  positive,
  spread,  // In half the rows, the first number dwarfs the rest by more than any wider format can hold.
  tiny,    // Subnormal numbers among them.
  zeros,   // Ordinary numbers, with zeros of both signs among them.
  mixed,   // Ordinary, then tiny, huge and special numbers.
};

struct Formula {
  std::string id;
  std::string subject;
  const Format* format = nullptr;
  // What the first results mean, over the variables a, b, c and so on. Empty if only their bits are compared.
  Strings meanings;
  std::size_t variables = 0;
  RowKind rows = RowKind::ordinary;

  // A built-in formula's function, with T as its number type and NAME as its name.
  std::string code;
  std::string type;
  std::string header;
  Strings needs;
  std::optional<UserFunction> user;

  bool pinned = false;  // It is written so that no compiler may fuse it.
  bool in_matrix = false;
  bool in_survey = false;

  [[nodiscard]] bool is_contraction_probe() const { return id.starts_with("contract."); }
};
LASTBIT_SENDABLE(Formula, id, subject, format, meanings, variables, rows, code, type, header, needs, user,
                 pinned, in_matrix, in_survey)

const std::vector<Formula>& formula_catalogue();
// Compiles the formulas in one go; see compile_together.
std::vector<CompiledSubject> compile_formulas(Compiler& compiler, const std::vector<Formula>& formulas,
                                              const Strings& flags);

// The contraction probes that match.
std::vector<Formula> select_formulas(const std::string& id_pattern, const std::string& subject_pattern);
std::vector<Formula> offered(std::vector<Formula> formulas, const Features& features);
// `function` is FILE:FUNCTION. Throws InputError.
Formula user_formula(const std::string& function);

}  // namespace lastbit
