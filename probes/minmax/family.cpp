// The family of min and max, and its input sets.
#include "probes/inputs/axis_builder.h"
#include "probes/minmax/minmax.h"

namespace lastbit {
namespace {

using namespace inputs;
using kernels::Pairing;

// Every encoding with an all-ones exponent. For f64, 2^count_bits equal parts of each sign's payloads: the
// values near the ends of the parts that hold infinity, the quiet bit and the last NaN, and a sample of the
// rest.
Axis nans(InputSet& set, const Format& format, int count_bits) {
  AxisBuilder axis(set);
  for (const bool negative : {false, true}) {
    const Bits base = infinity(format, negative).bits;
    if (format.bytes() < 8) {
      axis.run(base, bit(format.fraction_bits));
      continue;
    }
    const int part_bits = format.fraction_bits - 4;
    for (Bits part = 0; part < 16; ++part) {
      const Bits start = base + (part << part_bits);
      if (part % 8 == 0 || part % 8 == 7) {
        axis.ends(start, part_bits, 1, 0);
      } else {
        axis.sample(start, part_bits, count_bits - 4);
      }
    }
  }
  return axis.axis();
}

std::set<Bits> with_both_signs(const Format& format, std::set<Bits> values) {
  for (const Bits value : std::set<Bits>(values)) values.insert(value | format.sign_bit());
  return values;
}

std::set<Bits> edge_values(const Format& format) {
  const Bits inf = infinity(format).bits;
  const Bits normal = bit(format.fraction_bits);
  std::set<Bits> values{0, normal - 1, normal, normal + 1, inf - 2, inf - 1, inf, inf + normal - 1};
  for (const Bits near : {one(format).bits, inf + format.quiet_bit()})
    values.insert({near - 1, near, near + 1});
  for (int power = 0; power < format.fraction_bits; ++power) values.insert({bit(power), inf + bit(power)});
  return with_both_signs(format, values);
}

Axis listed(InputSet& set, const std::set<Bits>& values) {
  AxisBuilder axis(set);
  axis.list(values);
  return axis.axis();
}

class MinAndMax final : public CellFamily {
 public:
  [[nodiscard]] bool judges(const Specification& specification) const override {
    return std::holds_alternative<MinMaxRule>(specification);
  }
  [[nodiscard]] std::vector<Probe> built_ins() const override { return minmax_probes(); }
  [[nodiscard]] Strings usual_input_sets(const Specification& specification,
                                         const Domain& domain) const override {
    Strings names =
        joined(domain.empty() ? Strings{"nan-first", "nan-second"} : Strings{}, {"edges", "random"});
    if (size_of(domain, specification) <= bit(32)) names.emplace_back("all");
    return names;
  }
  [[nodiscard]] Strings all_input_sets(const Specification& specification,
                                       const Domain& domain) const override {
    if (!domain.empty()) return usual_input_sets(specification, domain);
    const Strings names = joined(usual_input_sets(specification, domain), {"nan-pairs"});
    return input_format(specification) == formats::f32 ? joined(names, {"nan-by-all", "all-by-nan"}) : names;
  }
  [[nodiscard]] Strings special_input_sets() const override { return {"constants", "nan-same"}; }
  [[nodiscard]] std::string quick_input_set(const Specification& /*specification*/,
                                            const std::string& name) const override {
    return name == "all" ? "" : name;
  }
  void fill(InputSet& set, const Specification& specification) const override {
    const Format& format = input_format(specification);
    const std::string& name = set.name;
    set.pairing = Pairing::crossed;
    set.exhaustive = format.bytes() < 8 && (name.starts_with("all") || name.starts_with("nan-"));
    if (name == "all") {
      set.a = set.b = everything(set, format);
      set.tile = 256;
    } else if (name == "edges") {
      set.a = set.b = listed(set, edge_values(format));
    } else if (name == "constants") {
      const std::vector<Bits> constants = folding_constants(format);
      set.a = set.b = listed(set, {constants.begin(), constants.end()});
    } else if (name == "random") {
      AxisBuilder axis(set);
      axis.sample(0, format.width(), sample_bits);
      set.a = axis.axis();
      set.pairing = Pairing::drawn;
    } else if (name == "nan-pairs") {
      set.a = set.b = nans(set, format, 10);
      set.tile = format == formats::f32 ? 4096 : 0;
    } else if (name == "nan-by-all" || name == "all-by-nan") {
      set.a = nans(set, format, 0);
      set.b = everything(set, format);
      if (name == "all-by-nan") std::swap(set.a, set.b);
      set.tile = 4096;
    } else if (name == "nan-same") {
      set.a = nans(set, format, sample_bits - 1);
      set.pairing = Pairing::same;
    } else {
      set.a = nans(set, format, sample_bits - 1);
      set.b = listed(set, {one(format).bits});
      if (name == "nan-second") std::swap(set.a, set.b);
    }
  }

  void check(const Specification& specification, Sample& sample) const override {
    const auto& rule = std::get<MinMaxRule>(specification);
    sample.expected = evaluate(rule, sample.inputs[0], sample.inputs[1]);
    sample.right = acceptable(rule, sample.inputs[0], sample.inputs[1], sample.got);
  }
  [[nodiscard]] Findings findings(const Specification& specification, const Samples& samples,
                                  const Samples& with_edges) const override {
    const auto& rule = std::get<MinMaxRule>(specification);
    return {behaviour_of(rule, with_edges), std::ranges::all_of(samples, &Sample::right)
                                                ? std::vector<Diagnosis>{}
                                                : diagnose(rule, samples)};
  }
};

}  // namespace

const Family& minmax_family() {
  static const MinAndMax family;
  return family;
}

std::vector<std::uint64_t> folding_constants(const Format& format) {
  const Bits inf = infinity(format).bits;
  const Bits quiet = quiet_nan(format).bits;
  const Bits sign = format.sign_bit();
  return {0,
          1,
          one(format).bits,
          inf,
          inf + 1,
          quiet,
          quiet + 2,
          sign,
          sign | one(format).bits,
          sign | (inf + 3)};
}

}  // namespace lastbit
