#include "subjects/rows/parts.h"

#include "subjects/python/python_subject.h"

namespace lastbit {
namespace {

using kernels::product_side;

// A product gives a dot product for each row of A. Each call pairs the rows with other columns.
class Diagonals final : public SumSubject {
 public:
  Diagonals(std::unique_ptr<SumSubject> product, const RowRule& rule)
      : product_(std::move(product)), rule_(rule) {}

  std::string run(const RowOperands& operands) override {
    const std::uint32_t row_bytes = rule_.length * rule_.in->bytes();
    const std::size_t width = rule_.out->bytes();
    std::string results;
    for (std::uint32_t first = 0; first < operands.rows(); first += product_side) {
      const std::uint32_t shift = first / product_side * 37;
      const std::uint32_t count = std::min(product_side, operands.rows() - first);
      std::string a(std::size_t{product_side} * row_bytes, '\0');
      std::string b = a;
      for (std::size_t row = 0; row < count; ++row) {
        operands.a.copy(&a[row * row_bytes], row_bytes, (first + row) * operands.stride);
        operands.b.copy(&b[(row + shift) % product_side * row_bytes], row_bytes,
                        (first + row) * operands.stride);
      }
      const std::string all = product_->run({a, b, row_bytes});
      for (std::size_t row = 0; row < count; ++row)
        results.append(all, ((row * product_side) + ((row + shift) % product_side)) * width, width);
    }
    return results;
  }

 private:
  std::unique_ptr<SumSubject> product_;
  RowRule rule_;
};

void add_instructions(std::vector<RowProbe>& all) {
  using namespace formats;
  for (const bool is_of_warp_group : {false, true}) {
    for (const auto& [in, out] : {std::pair{&f16, &f32},
                                  {&f16, &f16},
                                  {&bf16, &f32},
                                  {&tf32, &f32},
                                  {&e4m3fn, &f32},
                                  {&e5m2, &f32},
                                  {&f64, &f64}}) {
      if (is_of_warp_group && out != &f32) continue;
      const unsigned products = 32 / in->bytes();
      all.push_back(
          {{RowRule::Kind::mma, in, out, 2 * products},
           fmt::format("{}n8k{}",
                       is_of_warp_group ? "wgmma.m64" : (in == &f64 ? "mma.sync.m8" : "mma.sync.m16"),
                       products),
           {},
           fmt::format("{}mma_{}_{}", is_of_warp_group ? "wg" : "", in->name, out->name)});
    }
  }
}

void add_quantizers(std::vector<RowProbe>& all) {
  for (const Format* in : {&formats::bf16, &formats::f16, &formats::f32}) {
    for (unsigned index = 0; index < block_formats.size(); ++index) {
      const BlockFormat& block = block_formats.at(index);
      for (unsigned rule = 0; rule < (block.is_mx() ? scale_rule_names.size() : 1); ++rule) {
        const std::string name = fmt::format("lastbit::quantize_{}", block.is_mx() ? "mx" : block.name);
        const std::string chosen = block.is_mx() ? fmt::format("lastbit::{}, lastbit::scale_rule::{}, ",
                                                               block.name, scale_rule_names.at(rule))
                                                 : "";
        all.push_back({{RowRule::Kind::quantize, in, block.element, block.length, index, rule},
                       name,
                       {},
                       fmt::format("{}<{}lastbit::{}>", name, chosen, in->name)});
      }
    }
  }
}

}  // namespace

std::vector<RowProbe> built_in_rows() {
  std::vector<RowProbe> all;
  add_instructions(all);
  add_quantizers(all);
  return all;
}

std::string why_not_offered(const RowProbe& probe, const Target& target) {
  if (target.device->info().is_model) return "the model of AMD's GPUs does not run functions of whole rows";
  if (probe.rule.kind != RowRule::Kind::mma) return "";
  const std::string& architecture = target.device->info().architecture;
  if (probe.code.starts_with("wg")) return architecture == "sm_90" ? "" : "it needs an NVIDIA GPU of sm_90";
  const int least = probe.rule.in->bytes() == 1 ? 89 : 80;
  return architecture.starts_with("sm_") && std::stoi(architecture.substr(3)) >= least
             ? ""
             : fmt::format("it needs an NVIDIA GPU of sm_{} or later", least);
}

std::unique_ptr<SumSubject> load_sum(Target& target, const RowProbe& probe, const Strings& flags) {
  const bool is_python = probe.user && probe.user->is_python();
  if (is_python) require_no_flags(probe.subject, flags);
  std::unique_ptr<SumSubject> subject =
      is_python ? load_python_sum(target, probe) : load_compiled_sum(target, probe, flags);
  return probe.rule.kind == RowRule::Kind::matmul
             ? std::make_unique<Diagonals>(std::move(subject), probe.rule)
             : std::move(subject);
}

std::unique_ptr<BlockSubject> load_quantizer(Target& target, const RowProbe& probe, const Strings& flags) {
  if (!probe.user || !probe.user->is_python()) return load_compiled_quantizer(target, probe, flags);
  require_no_flags(probe.subject, flags);
  return load_python_quantizer(target, probe);
}

}  // namespace lastbit
