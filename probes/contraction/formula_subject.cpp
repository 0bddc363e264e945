#include "probes/contraction/formula_subject.h"

#include <fmt/core.h>

#include "probes/subject.h"
#include "support/hash.h"

namespace lastbit {
namespace {

const Format* format_of(kernels::NumberKind kind) {
  using namespace formats;
  return std::array{&f64, &f32, &f16, &bf16, &i32, &u32, &i64, &u64, &u32}.at(static_cast<unsigned>(kind));
}

// A bool is returned as an integer, and given as one bit.
const Format* input_format_of(kernels::NumberKind kind) {
  static constexpr Format truth{"bool", 0, 1, 0, Specials::none, false};
  return kind == kernels::NumberKind::truth ? &truth : format_of(kind);
}

std::string short_hash_of(const std::vector<kernels::U64>& words) {
  return hash_of({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(kernels::U64)})
      .substr(0, 16);
}

std::string source_of(const std::vector<Formula>& formulas) {
  std::string text = "#include <probes/kernels/adapter.h>\n";
  for (const Formula& formula : formulas) {
    const std::string include =
        formula.user ? user_function_text(*formula.user) : "#include <" + formula.header + ">\n";
    if (!contains(text, include)) text += include;
  }
  text += "#include <probes/kernels/formula_adapter.h>\n";
  for (std::size_t index = 0; index < formulas.size(); ++index) {
    const Formula& formula = formulas[index];
    if (!formula.user) {
      text += fmt::format(
          "namespace built_in_{0} {{\nusing lastbit::kernels::Both;\nusing T = {1};\n{2}\n}}\n"
          "#define LASTBIT_FUNCTION built_in_{0}::NAME\n",
          index, formula.type, formula.code);
    }
    text += fmt::format("LASTBIT_FORMULA({})\n#undef LASTBIT_FUNCTION\n", index);
  }
  return text;
}

}  // namespace

std::vector<Value> Rows::row(std::size_t index) const {
  std::vector<Value> values;
  values.reserve(formats.size());
  for (std::size_t column = 0; column < formats.size(); ++column) values.push_back(at(index, column));
  return values;
}

std::string digest_of(const Rows& rows) {
  return short_hash_of(rows.bits) + (rows.nans.empty() ? "" : "+" + rows.nans);
}

std::string compile_formulas(Compiler& compiler, const std::vector<Formula>& formulas, const Strings& flags) {
  try {
    return compiler.compile(
        {source_of(formulas), flags, probe_include_folders(), !formulas.empty() && formulas.front().user});
  } catch (const CompileError& error) {
    if (formulas.empty() || !formulas.front().user) throw;
    const Formula& formula = formulas.front();
    const std::string first = first_error(error.what());
    if (contains(first, "lastbit-signature") || contains(first, "adapter_for")) {
      throw InputError(fmt::format(
          "{} has the wrong signature: it must be one function, not a template or overloaded, "
          "that takes and returns numbers, or plain structs of one floating-point type, {} numbers at "
          "most. lastbit cannot tell what a class with private or mixed members holds. Wrap the function in "
          "one that takes its numbers, or use --build and --run",
          formula.subject, kernels::most_numbers));
    }
    refuse_with_log(*formula.user, formula.subject, error.what());
  }
}

FormulaSubject::FormulaSubject(Device& device, const Module& module, std::size_t index)
    : device_(device), kernel_(module.kernel(fmt::format("lastbit_formula_{}", index))) {
  const Buffer shape = device.allocate(sizeof shape_);
  kernel_.launch({}, kernels::FormulaParameters{.shape = static_cast<kernels::FormulaShape*>(shape.get())});
  device.copy_out(&shape_, shape.get(), sizeof shape_);
}

std::vector<const Format*> FormulaSubject::input_formats() const {
  std::vector<const Format*> formats;
  formats.reserve(shape_.inputs);
  for (unsigned i = 0; i < shape_.inputs; ++i) formats.push_back(input_format_of(shape_.input_kinds[i]));
  return formats;
}

void FormulaSubject::launch(const void* inputs, void* outputs, std::uint32_t count, bool rethrows) const {
  kernel_.launch(grid_for_rows(count),
                 kernels::FormulaParameters{static_cast<const kernels::U64*>(inputs),
                                            static_cast<kernels::U64*>(outputs), count, nullptr, rethrows});
}

std::string FormulaSubject::exception_on(const std::vector<Value>& row) const {
  std::vector<kernels::U64> copies;
  for (const Value value : row) copies.insert(copies.end(), kernels::formula_block, value.bits);
  const Buffer in = device_.upload(copies);
  const Buffer out = device_.allocate(sizeof(kernels::U64) * shape_.outputs * kernels::formula_block);
  try {
    launch(in.get(), out.get(), kernels::formula_block, true);
  } catch (const DeviceFault& fault) {
    return fault.what();
  }
  return "ended on an exception";
}

Rows FormulaSubject::run(const Rows& inputs) const {
  const Buffer in = device_.upload(inputs.bits);
  const Buffer out = device_.allocate(shape_.outputs * inputs.count * sizeof(kernels::U64));
  launch(in.get(), out.get(), static_cast<std::uint32_t>(inputs.count));
  Rows outputs{{}, inputs.count, device_.download<kernels::U64>(out.get(), shape_.outputs * inputs.count)};
  std::vector<kernels::U64> nans;
  for (unsigned column = 0; column < shape_.outputs; ++column) {
    const Format* format = outputs.formats.emplace_back(format_of(shape_.output_kinds[column]));
    for (std::size_t row = 0; row < inputs.count; ++row) {
      kernels::U64& bits = outputs.bits[(column * inputs.count) + row];
      if (bits == kernels::thrown_mark) {
        if (column == 0) outputs.thrown.push_back(row);
      } else if (Value{format, bits}.is_nan()) {
        nans.push_back(std::exchange(bits, quiet_nan(*format).bits));
      }
    }
  }
  if (!nans.empty()) outputs.nans = short_hash_of(nans);
  if (!outputs.thrown.empty()) outputs.exception = exception_on(inputs.row(outputs.thrown.front()));
  return outputs;
}

}  // namespace lastbit
