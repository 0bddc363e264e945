// The family of casts, and its input sets.
#include <bit>

#include "probes/casts/casts.h"
#include "probes/inputs/axis_builder.h"

namespace lastbit {
namespace {

using namespace inputs;

// An aligned block of encodings of one sign and exponent.
struct Block {
  Bits base;
  int size_bits;
  int exponent;
};

std::vector<Block> blocks_of(const Format& format) {
  std::vector<Block> blocks;
  if (!format.is_integer()) {
    for (Bits top = 0; top < bit(format.exponent_bits + 1); ++top) {
      const auto field = static_cast<int>(top % bit(format.exponent_bits));
      blocks.push_back({top << format.fraction_bits, format.fraction_bits, field - format.bias});
    }
    return blocks;
  }
  blocks.push_back({0, 0, 0});
  for (int exponent = 0; exponent < format.fraction_bits; ++exponent) {
    blocks.push_back({bit(exponent), exponent, exponent});
  }
  if (!format.is_signed) return blocks;
  for (int exponent = format.fraction_bits - 1; exponent >= 0; --exponent) {
    blocks.push_back({-bit(exponent + 1), exponent, exponent});
  }
  blocks.push_back({format.mask(), 0, 0});
  return blocks;
}

bool within_reach(const Format& to, int exponent) {
  return exponent >= to.least_exponent() - 2 && exponent <= to.emax();
}

// Rounding boundaries are half a step of the result's format apart. A binade with up to 2^11 of them (any
// format of 16 bits or fewer, and tf32) gets them all; a finer one gets its first, its last and a spread.
Axis boundaries(InputSet& set, const Format& from, const Format& to) {
  constexpr int most_bits = 11;
  AxisBuilder axis(set);
  for (const Block& block : blocks_of(from)) {
    const int step = to.is_integer() ? 0 : std::max(block.exponent - to.fraction_bits, to.least_exponent());
    const int count_bits =
        within_reach(to, block.exponent) ? std::clamp(block.exponent - step + 1, 0, block.size_bits) : 0;
    const int cell_bits = block.size_bits - count_bits;
    const Bits cell = bit(cell_bits);
    if (count_bits <= most_bits) {
      axis.ends(block.base, cell_bits, bit(count_bits), cell);
      continue;
    }
    constexpr Bits edge = 16;
    constexpr Bits spread = 96;
    const Bits spacing = (((bit(count_bits) - (2 * edge)) / spread) - 1) | 1;
    axis.ends(block.base, cell_bits, edge, cell);
    axis.ends(block.base + (edge * cell), cell_bits, spread, spacing * cell);
    axis.ends(block.base + ((bit(count_bits) - edge) * cell), cell_bits, edge, cell);
  }
  return axis.axis();
}

// Nearly all the samples go to the binades where rounding happens.
Axis random_for_cast(InputSet& set, const Format& from, const Format& to) {
  const std::vector<Block> blocks = blocks_of(from);
  const auto reached = static_cast<Bits>(
      std::ranges::count_if(blocks, [&](const Block& block) { return within_reach(to, block.exponent); }));
  const int dense_bits = sample_bits + 1 - static_cast<int>(std::bit_width(reached));
  AxisBuilder axis(set);
  for (const Block& block : blocks) {
    axis.sample(block.base, block.size_bits, within_reach(to, block.exponent) ? dense_bits : 8);
  }
  return axis.axis();
}

class Casts final : public CellFamily {
 public:
  [[nodiscard]] bool judges(const Specification& specification) const override {
    return std::holds_alternative<CastRule>(specification);
  }
  [[nodiscard]] std::vector<Probe> built_ins() const override { return cast_probes(); }
  [[nodiscard]] Strings usual_input_sets(const Specification& specification,
                                         const Domain& domain) const override {
    return size_of(domain, specification) <= bit(32) ? Strings{"all"} : Strings{"boundaries", "random"};
  }
  // A saturating cast gets a smaller set, since it differs little from the cast without .sat.
  [[nodiscard]] std::string quick_input_set(const Specification& specification,
                                            const std::string& name) const override {
    return name == "all" && id_of(specification).ends_with(".sat") ? "" : name;
  }
  void fill(InputSet& set, const Specification& specification) const override {
    const auto& rule = std::get<CastRule>(specification);
    if (set.name == "all") {
      set.a = everything(set, *rule.from);
      set.exhaustive = true;
      // A quarter of an f16 step, so that a tile has one place in any narrow format.
      set.tile = rule.from->significant_bits() == 32 ? 2048 : 0;
    } else if (set.name == "boundaries") {
      set.a = boundaries(set, *rule.from, *rule.to);
    } else {
      set.a = random_for_cast(set, *rule.from, *rule.to);
    }
  }

  void check(const Specification& specification, Sample& sample) const override {
    const Rounded expected = evaluate(std::get<CastRule>(specification), sample.inputs[0]);
    sample.expected = expected.value;
    sample.out_of_range = expected.out_of_range;
    sample.right = acceptable(sample.got, sample.expected);
  }
  [[nodiscard]] Findings findings(const Specification& specification, const Samples& samples,
                                  const Samples& with_edges) const override {
    const auto& rule = std::get<CastRule>(specification);
    return {behaviour_of(rule, with_edges), std::ranges::all_of(samples, &Sample::right)
                                                ? std::vector<Diagnosis>{}
                                                : diagnose(rule, samples)};
  }
  [[nodiscard]] std::string why_open(const Specification& specification,
                                     const Sample& sample) const override {
    return left_open(std::get<CastRule>(specification), sample);
  }
};

}  // namespace

const Family& cast_family() {
  static const Casts family;
  return family;
}

}  // namespace lastbit
