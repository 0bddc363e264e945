#include "targets/amdgpu/wave.h"

#include "support/errors.h"
#include "targets/amdgpu/floats.h"

namespace lastbit::amdgpu {
namespace {

constexpr auto lane_bits = [] {
  std::array<U32, 32> bits{};
  for (unsigned i = 0; i < 32; ++i) bits.at(i) = 1U << i;
  return bits;
}();

// Calls body(lane, whether the mask has it). A fixed count of 32 makes whole vectors.
template <class Body>
void each_lane(const Wave& wave, U64 mask, Body body) {
  const std::size_t lanes = wave.lanes;
  for (std::size_t first = 0; first < lanes; first += 32, mask >>= 32U) {
#pragma GCC ivdep
    for (std::size_t i = 0; i < 32; ++i) body(first + i, (static_cast<U32>(mask) & lane_bits[i]) != 0);
  }
}

template <class T, class Change>
void change_as(const Wave& wave, U32* lanes, Change change) {
  each_lane(wave, 0, [&](std::size_t i, bool) {
    if constexpr (std::is_same_v<T, double>) {
      const U64 bits = bits_of(change(from_bits<T>(lanes[i] | U64{lanes[most_lanes + i]} << 32U)));
      lanes[i] = static_cast<U32>(bits);
      lanes[most_lanes + i] = static_cast<U32>(bits >> 32U);
    } else {
      lanes[i] = bits_of(change(from_bits<T>(lanes[i] & (2 * Layout<T>::sign - 1))));
    }
  });
}

template <class Change>
void change_floats(const Wave& wave, Type type, U32* lanes, Change change) {
  if (type == Type::f16) change_as<Half>(wave, lanes, change);
  if (type == Type::f32) change_as<float>(wave, lanes, change);
  if (type == Type::f64) change_as<double>(wave, lanes, change);
}

void modify(const Wave& wave, const SourceOperand& source, U32* lanes) {
  if (source.field.bits != 32) {
    const U32 up = 32 - source.field.bits - source.field.shift;
    const U32 down = 32 - source.field.bits;
    const U32 kept = source.sign_extends ? ~0U : ~0U >> down;
    each_lane(wave, 0, [&](std::size_t i, bool) {
      lanes[i] = static_cast<U32>(static_cast<I32>(lanes[i] << up) >> down) & kept;
    });
  }
  if (source.widens)
    each_lane(wave, 0, [&](std::size_t i, bool) { lanes[i] = bits_of(value_of(from_bits<Half>(lanes[i]))); });
  if (!source.absolute && !source.negated) return;
  const unsigned width = width_of(source.type);
  const U32 sign = width == 16 ? 0x8000U : 0x80000000U;
  const U32 cleared = source.absolute ? sign : 0;
  const U32 flipped = source.negated ? sign : 0;
  U32* const top = lanes + (width == 64 ? most_lanes : 0);
  each_lane(wave, 0, [&](std::size_t i, bool) { top[i] = (top[i] & ~cleared) ^ flipped; });
}

}  // namespace

void Wave::set_mode(U32 bits) {
  mode.bits = bits;
  rules.quiets = mode.ieee() ? ~0U : 0;
  if (mode.rounding(true) != 0 || mode.rounding(false) != 0)
    throw Undecided("it sets a directed rounding mode, which the evaluator does not model");
  if (mode.f16_saturates()) throw Undecided("it sets the mode FP16_OVFL, which the evaluator does not model");
}

LASTBIT_VECTORISED const U32* prepare(Wave& wave, const SourceOperand& source, unsigned slot) {
  U32* const lanes = wave.v[first_source_register + (2 * slot)].data();
  if (source.type == Type::bit) {
    each_lane(wave, wave.uniform(source), [&](std::size_t i, bool set) { lanes[i] = set ? 1 : 0; });
    return lanes;
  }
  for (std::size_t word = 0; word < (width_of(source.type) == 64 ? 2U : 1U); ++word) {
    U32* const to = lanes + (word * most_lanes);
    if (source.kind == SourceOperand::Kind::vector) {
      const U32* const from = wave.v[source.index + word].data();
      each_lane(wave, 0, [&](std::size_t i, bool) { to[i] = from[i]; });
    } else {
      const auto value = static_cast<U32>(wave.uniform(source) >> (32 * word));
      each_lane(wave, 0, [&](std::size_t i, bool) { to[i] = value; });
    }
  }
  if (!source.is_plain) modify(wave, source, lanes);
  if (wave.flushes(source)) change_floats(wave, source.type, lanes, [](auto x) { return flushed(x); });
  return lanes;
}

LASTBIT_VECTORISED void deliver(Wave& wave, const DestinationOperand& to) {
  U32* const result = wave.v[result_register].data();
  if (wave.flushes(to)) change_floats(wave, to.type, result, [](auto x) { return flushed(x); });
  if (to.clamps) {
    const bool nan_is_zero = wave.mode.clamps_nan_to_zero();
    change_floats(wave, to.type, result, [&]<class T>(T x) {
      const T within =
          choose(rank(x) < 0, T{}, choose(is_below(x, Layout<T>::one), x, from_bits<T>(Layout<T>::one)));
      return choose(is_nan(x), choose(nan_is_zero, T{}, x), within);
    });
  }
  const U32 shift = to.field.shift;
  const U32 field = ~0U >> (32 - to.field.bits) << shift;
  const U32 kept = to.keeps_the_rest ? ~field : 0;
  for (std::size_t word = 0; word < (width_of(to.type) == 64 ? 2U : 1U); ++word) {
    U32* const lanes = wave.v[to.index + word].data();
    const U32* const from = result + (word * most_lanes);
    each_lane(wave, wave.mask(exec), [&](std::size_t i, bool active) {
      lanes[i] = choose(active, (from[i] << shift & field) | (lanes[i] & kept), lanes[i]);
    });
  }
}

LASTBIT_VECTORISED void deliver_flags(Wave& wave, unsigned scalar) {
  U64 mask = 0;
  for (std::size_t first = 0; first < wave.lanes; first += 32) {
    const U32* const flags = &wave.v[flag_register][first];
    U32 half = 0;
    for (std::size_t i = 0; i < 32; ++i) half |= flags[i] & lane_bits[i];
    mask |= U64{half} << first;
  }
  wave.set_scalar(scalar, mask & wave.mask(exec), wave.lanes == 64);
}

}  // namespace lastbit::amdgpu
