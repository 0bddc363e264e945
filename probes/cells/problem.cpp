#include "probes/cells/problem.h"

namespace lastbit {
namespace {

kernels::Layout layout_of(const Format& format) {
  kernels::Layout layout{.bytes = static_cast<unsigned>(format.bytes()),
                         .is_integer = format.is_integer() ? 1U : 0U,
                         .has_zero = format.has_zero() ? 1U : 0U,
                         .padding = format.padding,
                         .fraction_bits = format.fraction_bits,
                         .least_exponent = format.least_exponent(),
                         .emax = format.emax(),
                         .mask = format.mask(),
                         .sign_bit = format.sign_bit(),
                         .quiet_bit = format.quiet_bit(),
                         .nan_least = 1,
                         .has_infinity = format.has_infinity() ? 1U : 0U,
                         .unused = unused_bits(format)};
  const std::uint64_t unit = std::uint64_t{1} << format.padding;
  const std::uint64_t magnitude_bits = format.mask() & ~format.sign_bit() & -unit;
  if (format.has_nan()) {
    layout.nan_mask = format.specials == Specials::minus_zero_nan ? format.mask() : magnitude_bits;
    layout.nan_least = format.has_infinity() ? infinity(format).bits + unit : quiet_nan(format).bits;
    layout.nan_span = format.has_infinity() ? magnitude_bits - layout.nan_least : 0;
  }
  for (const bool negative : {false, true}) {
    const Value top = largest(format, negative);
    const int side = negative ? 1 : 0;
    layout.zero[side] = zero(format, negative).bits;
    layout.largest[side] = top.bits;
    layout.infinity[side] = format.has_infinity() ? infinity(format, negative).bits : top.bits;
    if (format.is_integer()) layout.infinity[side] = std::uint64_t{1} << (format.width() - 1);
    if (format.has_nan()) layout.quiet_nan[side] = quiet_nan(format, negative).bits;
    layout.limit[side] = format.is_integer() ? top.bits : top.magnitude() + (format.has_zero() ? 0 : 1);
  }
  return layout;
}

}  // namespace

unsigned unused_bits(const Format& format) {
  const std::uint64_t in_its_bytes = UINT64_MAX >> (64 - (8 * format.bytes()));
  return static_cast<unsigned>(in_its_bytes & ~(format.mask() >> format.padding << format.padding));
}

kernels::Problem problem_of(const Specification& specification) {
  const Format& in = input_format(specification);
  const Format& out = output_format(specification);
  kernels::Problem problem{layout_of(in), layout_of(out),
                           static_cast<unsigned>(operand_count(specification))};
  int used = 0;
  for (const Format* through : intermediates(in, out)) {
    problem.through[used++] = {through->fraction_bits, through->least_exponent()};
  }
  return problem;
}

kernels::Cell cell_of(const kernels::Problem& problem, kernels::Operands operands, std::uint64_t got) {
  return problem.is_wide() ? kernels::cell_of<kernels::U64>(problem, operands, got)
                           : kernels::cell_of<kernels::U32>(problem, operands, got);
}

}  // namespace lastbit
