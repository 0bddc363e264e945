#include "probes/inputs/input_sets.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <stdexcept>

#include "probes/functions/function_inputs.h"

namespace lastbit {
namespace {

using kernels::Axis;
using kernels::Pairing;
using Bits = std::uint64_t;

constexpr Bits bit(int position) { return Bits{1} << position; }
constexpr int sample_bits = 24;

// Adds segments to a set. Callers add them in rising order of value.
class AxisBuilder {
 public:
  explicit AxisBuilder(InputSet& set) : set_(set), axis_{static_cast<unsigned>(set.segments.size()), 0, 0} {}

  void run(Bits base, Bits count, Bits stride = 1) { add({.base = base, .stride = stride}, count); }

  // One random value from each of 2^count_bits equal parts of 2^span_bits values.
  void sample(Bits base, int span_bits, int count_bits) {
    const int part = std::max(span_bits - count_bits, 0);
    add({.base = base, .stride = bit(part), .jitter = bit(part) - 1}, bit(span_bits - part));
  }

  void list(const std::set<Bits>& values) { add(with_offsets(values), values.size()); }

  // For `count` cells of 2^cell_bits values, `stride` apart: the values near both ends of each.
  void ends(Bits base, int cell_bits, Bits count, Bits stride) {
    if (!ends_.contains(cell_bits)) ends_[cell_bits] = with_offsets(near_ends(cell_bits));
    kernels::Segment segment = ends_[cell_bits];
    segment.base = base;
    segment.stride = stride;
    add(segment, count * segment.offset_count);
  }

  [[nodiscard]] Axis axis() const { return axis_; }

  // Each power of two away from either end, and its two neighbours: wherever an intermediate format's own
  // rounding boundary or a lost sticky bit could lie.
  static std::set<Bits> near_ends(int cell_bits) {
    std::set<Bits> offsets{0};
    for (int power = 0; power < cell_bits; ++power) {
      for (const Bits distance : {bit(power) - 1, bit(power), bit(power) + 1}) {
        if (distance != 0 && distance < bit(cell_bits)) offsets.insert({distance, bit(cell_bits) - distance});
      }
    }
    return offsets;
  }

 private:
  kernels::Segment with_offsets(const std::set<Bits>& offsets) {
    const auto first = static_cast<unsigned>(set_.offsets.size());
    set_.offsets.insert(set_.offsets.end(), offsets.begin(), offsets.end());
    return {.first_offset = first, .offset_count = static_cast<unsigned>(offsets.size())};
  }

  void add(kernels::Segment segment, Bits count) {
    segment.first_index = axis_.size;
    set_.segments.push_back(segment);
    ++axis_.segment_count;
    axis_.size += count;
  }

  InputSet& set_;
  Axis axis_;
  std::map<int, kernels::Segment> ends_;
};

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

Axis everything(InputSet& set, const Format& format) {
  AxisBuilder axis(set);
  axis.run(0, bit(format.significant_bits()), bit(format.padding));
  return axis.axis();
}

void fill_cast_set(InputSet& set, const CastRule& rule) {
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

void fill_minmax_set(InputSet& set, const Format& format) {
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

}  // namespace

Strings default_input_sets(const Specification& specification) {
  if (const auto* function = std::get_if<FunctionRule>(&specification)) return default_input_sets(*function);
  const int bytes = input_format(specification).bytes();
  if (operand_count(specification) == 1) return bytes < 8 ? Strings{"all"} : Strings{"boundaries", "random"};
  Strings names{"nan-first", "nan-second", "edges", "random"};
  if (bytes == 2) names.emplace_back("all");
  return names;
}

Strings all_input_sets(const Specification& specification) {
  if (const auto* function = std::get_if<FunctionRule>(&specification)) return all_input_sets(*function);
  Strings names = default_input_sets(specification);
  if (operand_count(specification) == 2) names.emplace_back("nan-pairs");
  if (operand_count(specification) == 2 && input_format(specification) == formats::f32)
    append(names, {"nan-by-all", "all-by-nan"});
  return names;
}

bool has_input_set(const Specification& specification, const std::string& name) {
  return contains(all_input_sets(specification), name) ||
         (std::holds_alternative<MinMaxRule>(specification) && (name == "constants" || name == "nan-same"));
}

InputSet make_input_set(const Specification& specification, const std::string& name, std::uint64_t seed) {
  if (!has_input_set(specification, name)) {
    throw std::logic_error(id_of(specification) + " has no input set " + name);
  }
  InputSet set{.name = name, .seed = seed};
  if (const auto* cast = std::get_if<CastRule>(&specification)) {
    fill_cast_set(set, *cast);
  } else {
    fill_minmax_set(set, input_format(specification));
  }
  return set;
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
