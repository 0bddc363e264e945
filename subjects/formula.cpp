// A C++, CUDA or HIP function of several numbers, whose signature its own types give.
#include <fmt/core.h>

#include "subjects/adapter.h"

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

std::string formula_text(const std::vector<SubjectSource>& sources, const Reading& reading) {
  std::string text = reading_text(reading) + "#include <subjects/kernels/adapter.h>\n";
  for (const SubjectSource& source : sources) {
    const std::string include =
        source.user ? user_function_text(*source.user, reading) : "#include <" + source.headers.at(0) + ">\n";
    if (!contains(text, include)) text += include;
  }
  text += "#include <subjects/kernels/formula_adapter.h>\n";
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if (const SubjectSource& source = sources[index]; !source.user) {
      text += fmt::format(
          "namespace built_in_{0} {{\nusing lastbit::kernels::Both;\nusing T = {1};\n{2}\n}}\n"
          "#define LASTBIT_FUNCTION built_in_{0}::NAME\n",
          index, source.type, source.code);
    }
    text += fmt::format("LASTBIT_FORMULA({})\n#undef LASTBIT_FUNCTION\n", index);
  }
  return text;
}

std::string formula_problem(const SubjectSource& /*source*/, const std::string& error) {
  if (!contains(error, "lastbit-signature") && !contains(error, "adapter_for")) return "";
  return fmt::format(
      ": it must be one function, not a template or overloaded, that takes and returns numbers, or plain "
      "structs of one floating-point type, {} numbers at most. It may also take pointers to those, with one "
      "integer for their length. lastbit cannot tell what a class with private "
      "or mixed members holds. Wrap the function in one that takes its numbers, or use --build and --run",
      kernels::most_numbers);
}

class FormulaSubject final : public Subject {
 public:
  FormulaSubject(Device& device, const CompiledSubject& compiled)
      : Subject(device), kernel_(compiled.binary->module->kernel(compiled.kernel())) {
    const Buffer buffer = device.allocate(sizeof(kernels::FormulaShape));
    kernel_.launch({},
                   kernels::FormulaParameters{.shape = static_cast<kernels::FormulaShape*>(buffer.get())});
    const auto shape = device.download<kernels::FormulaShape>(buffer.get(), 1).front();
    length_ = shape.length;
    signature_ = {.block = kernels::formula_block, .is_one_table = true};
    for (unsigned i = 0; i < shape.inputs; ++i)
      signature_.inputs.push_back(input_format_of(shape.input_kinds[i]));
    for (unsigned i = 0; i < shape.outputs; ++i)
      signature_.outputs.push_back(format_of(shape.output_kinds[i]));
  }

  void launch(Grid grid, const Arrays& arrays) const override {
    kernel_.launch(grid, kernels::FormulaParameters{static_cast<const kernels::U64*>(arrays.inputs[0]),
                                                    static_cast<kernels::U64*>(arrays.outputs), arrays.count,
                                                    nullptr, rethrows_, fill_});
  }

  // Every NaN comes back as the same one.
  [[nodiscard]] Rows run(const Rows& inputs) const override {
    Rows outputs = Subject::run(inputs);
    if (length_ != 0) require_no_overrun(inputs, outputs);
    std::vector<kernels::U64> nans;
    for (std::size_t at = 0; at < outputs.bits.size(); ++at) {
      kernels::U64& bits = outputs.bits[at];
      const Format* format = outputs.formats[at / outputs.count];
      if (bits == kernels::thrown_mark) {
        if (at < outputs.count) outputs.thrown.push_back(at);
      } else if (Value{format, bits}.is_nan()) {
        nans.push_back(std::exchange(bits, quiet_nan(*format).bits));
      }
    }
    if (!nans.empty()) outputs.nans = short_hash_of(nans);
    if (!outputs.thrown.empty()) outputs.exception = exception_on(inputs.row(outputs.thrown.front()));
    return outputs;
  }

 private:
  void require_no_overrun(const Rows& inputs, const Rows& outputs) const {
    fill_ = 0x47;
    const bool overruns = Subject::run(inputs).bits != outputs.bits;
    fill_ = 0;
    if (overruns)
      throw Undecided(
          "the function uses more than {} elements of an array, or keeps state; give their number with "
          "--length",
          length_);
  }

  [[nodiscard]] std::string exception_on(const std::vector<Value>& row) const {
    Rows one{signature_.inputs, 1};
    for (const Value value : row) one.bits.push_back(value.bits);
    std::string ending = "ended on an exception";
    rethrows_ = true;
    try {
      static_cast<void>(Subject::run(one));
    } catch (const DeviceFault& fault) {
      ending = fault.what();
    }
    rethrows_ = false;
    return ending;
  }

  Kernel kernel_;
  unsigned length_ = 0;
  mutable bool rethrows_ = false;
  mutable kernels::U8 fill_ = 0;
};

}  // namespace

const Adapter formula_adapter{
    "lastbit_formula_", formula_text, formula_problem,
    [](Device& device, const CompiledSubject& compiled) -> std::unique_ptr<Subject> {
      return std::make_unique<FormulaSubject>(device, compiled);
    }};

}  // namespace lastbit
