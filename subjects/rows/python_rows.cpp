// Python functions of whole rows.
#include <bit>

#include "subjects/python/python_subject.h"
#include "subjects/rows/parts.h"

namespace lastbit {
namespace {

std::string opened(const Target& target, const RowProbe& probe) {
  Strings question = python_question(probe.user.value(), probe.rule);
  question.front() = "open";
  return ask_python(
             joined(question, {python_device(target.device->info()), std::string(probe.rule.out->name)}))
      .at(0);
}

std::string text_of(const void* address) { return std::to_string(std::bit_cast<std::uint64_t>(address)); }

class PythonSum final : public SumSubject {
 public:
  explicit PythonSum(std::string handle) : handle_(std::move(handle)) {}

  std::string run(const RowOperands& operands) override {
    const Strings answer =
        ask_python({"rows", handle_, std::to_string(operands.rows()), std::to_string(operands.stride),
                    text_of(operands.a.data()), text_of(operands.b.data())});
    return {python_address(answer.at(0)), std::stoull(answer.at(1))};
  }

 private:
  std::string handle_;
};

class PythonQuantizer final : public BlockSubject {
 public:
  PythonQuantizer(Target& target, const RowProbe& probe)
      : device_(*target.device), rule_(probe.rule), handle_(opened(target, probe)) {}

  Quantized run(const void* blocks, std::uint32_t count) override {
    // Libraries like whole tiles of rows, and compile for each shape.
    const std::size_t rows = std::bit_ceil(std::max(count, 128U));
    const std::size_t row_bytes = std::size_t{rule_.length} * rule_.in->bytes();
    char* const room = python_address(ask_python({"room", handle_, std::to_string(rows)}).at(0));
    device_.wait();
    device_.copy(room, blocks, count * row_bytes);
    device_.fill(room + (count * row_bytes), 0, (rows - count) * row_bytes);
    device_.wait();
    const Strings answer = ask_python({"call", handle_, ""});
    device_.wait();
    return {python_address(answer.at(0)), python_address(answer.at(1))};
  }

 private:
  Device& device_;
  RowRule rule_;
  std::string handle_;
};

}  // namespace

// What stands for the number of operands is the kind, the length, and for a quantizer the size of its
// results.
Strings python_question(const UserFunction& function, const RowRule& rule) {
  std::string shape = fmt::format("{} {}", rule.kind_name(), rule.length);
  if (rule.kind == RowRule::Kind::quantize)
    shape += fmt::format(" {} {}", rule.block().scale->name, code_bytes_of(rule));
  return {"describe", function.file, function.name, std::string(rule.in->name), shape};
}

std::unique_ptr<SumSubject> load_python_sum(Target& target, const RowProbe& probe) {
  return std::make_unique<PythonSum>(opened(target, probe));
}

std::unique_ptr<BlockSubject> load_python_quantizer(Target& target, const RowProbe& probe) {
  return std::make_unique<PythonQuantizer>(target, probe);
}

}  // namespace lastbit
