// A C++, CUDA or HIP function that computes one rule on one element, or on a few packed ones.
#include <fmt/core.h>

#include <map>

#include "subjects/adapter.h"

namespace lastbit {
namespace {

// The types that an overloaded function or a template is tried with, in order.
std::string usual_types(const Format& format) {
  static const std::map<std::string_view, const char*> types{
      {"f64", "double"},
      {"f32", "float"},
      {"tf32", "float"},
      {"f16", "lastbit::kernels::VendorHalf, lastbit::kernels::CompilerHalf"},
      {"bf16", "lastbit::kernels::VendorBfloat"},
      {"i32", "int"},
      {"u32", "unsigned"},
      {"i64", "long long, long"},
      {"u64", "unsigned long long, unsigned long"}};
  const auto found = types.find(format.name);
  return found == types.end() ? "unsigned char" : found->second;
}

std::string ways_to_hold(const Format& format) {
  static const std::map<std::string_view, const char*> types{{"f64", "double, or "},
                                                             {"f32", "float, or "},
                                                             {"tf32", "float, or "},
                                                             {"f16", "__half, _Float16, or "},
                                                             {"bf16", "__nv_bfloat16, __bf16, or "}};
  const auto found = types.find(format.name);
  return fmt::format("{} ({}its bits in an integer or a struct of integers, of {})", format.name,
                     found == types.end() ? "" : found->second,
                     plural(static_cast<unsigned>(format.bytes()), "byte"));
}

// A built-in subject becomes a function, and from there takes the same path as the user's.
std::string elementwise_text(const std::vector<SubjectSource>& sources) {
  std::string text = "#include <subjects/kernels/adapter.h>\n";
  if (const SubjectSource& first = sources.front(); first.user) {
    text += user_function_text(*first.user);
  } else {
    for (const std::string& header : first.headers) text += fmt::format("#include <{}>\n", header);
    text +=
        "#include <targets/shims/host_intrinsics.h>\n"
        "#include <subjects/built_in/common.h>\n"
        "using namespace lastbit::subjects;\n";
  }
  text += "#include <subjects/kernels/vendor_types.h>\n";
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const SubjectSource& source = sources[index];
    const Specification& rule = *source.specification;
    if (!source.user) {
      const int arguments = std::max(operand_count(rule), contains(source.code, "(a, b") ? 2 : 1);
      text += fmt::format(
          "LASTBIT_INLINE auto built_in_{0}({1} {2}) {{ return {3}; }}\n"
          "#define LASTBIT_FUNCTION built_in_{0}\n",
          index, source.type, replaced(operands_text(arguments), " ", " " + source.type + " "), source.code);
    }
    const Format& in = input_format(rule);
    const Format& out = output_format(rule);
    text += fmt::format("LASTBIT_SUBJECT({}, {}, {}, \"{}\", {}, \"{}\", {}, {})\n#undef LASTBIT_FUNCTION\n",
                        index, !std::holds_alternative<FunctionRule>(rule), operand_count(rule), in.name,
                        in.width(), out.name, out.width(), usual_types(in));
  }
  return text;
}

std::string elementwise_problem(const SubjectSource& source, const std::string& error) {
  const Specification& rule = *source.specification;
  const std::string lead = fmt::format(" for {}: it must take ", id_of(rule));
  const std::string arguments =
      std::array{"one argument", "two arguments", "three arguments"}.at(operand_count(rule) - 1);
  if (contains(error, "lastbit-signature: count")) return lead + arguments;
  if (contains(error, "lastbit-signature: parameter")) return lead + ways_to_hold(input_format(rule));
  if (contains(error, "lastbit-signature: result"))
    return lead + arguments + " and return " + ways_to_hold(output_format(rule));
  return "";
}

class ElementwiseSubject final : public Subject {
 public:
  ElementwiseSubject(Device& device, const CompiledSubject& compiled)
      : Subject(device), map_(compiled.binary->module->kernel(compiled.kernel())) {
    if (!device.info().is_host || device.info().is_model)
      summarise_ = compiled.binary->module->kernel(fmt::format("lastbit_summarise_{}", compiled.index));
    const Buffer lanes = device.allocate(sizeof(unsigned));
    map_.launch({}, kernels::MapParameters{.lane_count = static_cast<unsigned*>(lanes.get())});
    const Specification& rule = *compiled.specification;
    signature_ = {std::vector(operand_count(rule), &input_format(rule)),
                  {&output_format(rule)},
                  device.download<unsigned>(lanes.get(), 1).front(),
                  kernels::map_block};
  }

  void launch(Grid grid, const Arrays& arrays) const override {
    const auto [a, b, c] = arrays.inputs;
    map_.launch(grid, kernels::MapParameters{a, b, arrays.outputs, arrays.count, lane, nullptr, c});
  }
  [[nodiscard]] bool can_summarise() const override { return summarise_.has_value(); }
  void summarise(Grid grid, const Arrays& arrays, std::uint32_t tile_length) const override {
    summarise_.value().launch(
        grid, kernels::SummariseParameters{arrays.inputs[0], arrays.inputs[1],
                                           static_cast<kernels::TileSummary*>(arrays.outputs), arrays.count,
                                           tile_length, lane});
  }

 private:
  Kernel map_;
  std::optional<Kernel> summarise_;
};

}  // namespace

const Adapter elementwise_adapter{
    "lastbit_map_", elementwise_text, elementwise_problem,
    [](Device& device, const CompiledSubject& compiled) -> std::unique_ptr<Subject> {
      return std::make_unique<ElementwiseSubject>(device, compiled);
    }};

}  // namespace lastbit
