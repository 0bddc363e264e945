// The state of one wave, and the steps that change it. A machine instruction is lowered to a few steps.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "listings/amdgpu/code_object.h"
#include "listings/amdgpu/operation.h"
#include "support/vectors.h"

namespace lastbit::amdgpu {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using I16 = std::int16_t;
using I32 = std::int32_t;
using I64 = std::int64_t;

inline constexpr unsigned most_lanes = 64;
inline constexpr unsigned most_sources = 4;

// Vector registers of the evaluator's own, in pairs after the machine's.
inline constexpr unsigned spare_register = vector_count;
inline constexpr unsigned lane_number_register = spare_register + 2;
inline constexpr unsigned flag_register = lane_number_register + 1;
inline constexpr unsigned result_register = flag_register + 1;
inline constexpr unsigned first_source_register = result_register + 2;

// The high words of flat addresses in a lane's stack and in a group's memory. No address of the host has
// them.
inline constexpr U32 private_aperture = 0x20000;
inline constexpr U32 group_aperture = 0x10000;
// The last word of the buffer resource that stands for the stack.
inline constexpr U32 stack_resource = 0x57ac57ac;

enum class Type : std::uint8_t { none, bit, b16, f16, b32, f32, b64, i64, f64 };

constexpr bool is_float(Type type) { return type == Type::f16 || type == Type::f32 || type == Type::f64; }
constexpr unsigned width_of(Type type) { return type >= Type::b64 ? 64 : (type >= Type::b32 ? 32 : 16); }

enum class Flush : std::uint8_t { never, by_mode, always };

// The part of a register that is read or written.
struct Field {
  std::uint8_t shift = 0;
  std::uint8_t bits = 32;
};

struct SourceOperand {
  enum class Kind : std::uint8_t { constant, scalar, vector };
  Kind kind = Kind::constant;
  Type type = Type::none;
  Flush flush = Flush::never;
  bool is_plain = true;  // None of the next five applies.
  Field field;
  bool sign_extends = false;
  bool widens = false;  // The field is an f16, to be read as an f32.
  bool absolute = false;
  bool negated = false;
  U32 index = 0;
  U64 constant = 0;
};

struct DestinationOperand {
  Type type = Type::none;
  Flush flush = Flush::never;
  bool is_plain = true;  // None of the next three applies.
  Field field;
  bool keeps_the_rest = false;  // Otherwise the rest of the register becomes zero.
  bool clamps = false;
  U32 index = 0;
};

struct Wave;

struct Step {
  void (*run)(Wave&, const Step&) = nullptr;
  std::array<SourceOperand, most_sources> sources;
  DestinationOperand destination;
  U32 mask_register = null_register;  // The scalar register that gets each lane's carry or comparison.
  U32 bytes = 0;                      // That a lane loads or stores.
  I64 immediate = 0;
  U64 (*function)(U64, U64, bool&) = nullptr;  // Of a scalar or atomic operation.
  std::string note;                            // For a message.
};

// What an operation needs to know beyond its operands.
struct Rules {
  U32 quiets = 0;         // All ones under the IEEE bit.
  U32 prefers_first = 0;  // All ones where the min of two quiet NaNs is the first.
  U32 immediate = 0;
  I32 lean = 0;  // An estimate is the nearest number, or the next below (-1) or above (1) the true magnitude.
};

struct Store {
  unsigned char* address;
  unsigned bytes;
  U32 before;
  U32 after;
};

// What the waves of one work-group share.
struct Group {
  std::vector<unsigned char> memory;
  std::array<I32, 2> leans{};          // Estimates take these in turn.
  std::vector<const Step*> estimates;  // Those that ran.
  bool keeps_journal = false;
  std::vector<Store> journal;
};

class Program;

struct Wave {
  alignas(64) std::array<std::array<U32, most_lanes>, first_source_register + (2 * most_sources)> v;
  std::array<U32, scalar_count> s;
  bool scc = false;
  unsigned lanes = most_lanes;
  Mode mode;
  Rules rules;
  unsigned estimates_made = 0;
  const Step* next = nullptr;    // Null at the end, or at a barrier.
  const Step* resume = nullptr;  // After a barrier.
  const Program* program = nullptr;
  Group* group = nullptr;
  std::vector<unsigned char> stacks;  // Lane after lane.

  [[nodiscard]] U64 all_lanes() const { return ~U64{0} >> (most_lanes - lanes); }
  [[nodiscard]] U64 pair(unsigned index) const { return s[index] | U64{s[index + 1]} << 32U; }
  [[nodiscard]] U64 mask(unsigned index) const { return pair(index) & all_lanes(); }
  void set_scalar(unsigned index, U64 value, bool is_pair) {
    s[index] = static_cast<U32>(value);
    if (is_pair) s[index + 1] = static_cast<U32>(value >> 32U);
  }
  // A constant or a scalar register.
  [[nodiscard]] U64 uniform(const SourceOperand& source) const {
    if (source.kind == SourceOperand::Kind::constant) return source.constant;
    return source.type == Type::bit || width_of(source.type) == 64 ? pair(source.index) : s[source.index];
  }
  [[nodiscard]] bool flushes(const SourceOperand& source) const {
    return source.flush == Flush::always ||
           (source.flush == Flush::by_mode && mode.flushes_inputs(source.type == Type::f32));
  }
  [[nodiscard]] bool flushes(const DestinationOperand& to) const {
    return to.flush == Flush::always ||
           (to.flush == Flush::by_mode && mode.flushes_results(to.type == Type::f32));
  }
  // Throws Undecided for a mode that is not modelled.
  void set_mode(U32 bits);
};

// Each lane's value of a source, with its modifiers applied. The high words of 64-bit values are a register
// on.
const U32* prepare(Wave& wave, const SourceOperand& source, unsigned slot);
inline const U32* lanes_of(Wave& wave, const SourceOperand& source, unsigned slot) {
  const bool is_plain = source.is_plain && !wave.flushes(source);
  if (is_plain && source.kind == SourceOperand::Kind::vector) return wave.v[source.index].data();
  if (!is_plain || source.type == Type::bit || width_of(source.type) == 64)
    return prepare(wave, source, slot);
  std::array<U32, most_lanes>& lanes = wave.v[first_source_register + (2 * slot)];
  const auto value = static_cast<U32>(wave.uniform(source));
  for (U32& lane : lanes) lane = value;
  return lanes.data();
}

// Moves the result register to the active lanes of a destination.
void deliver(Wave& wave, const DestinationOperand& to);
// Gathers the flag register's active lanes into a scalar mask.
void deliver_flags(Wave& wave, unsigned scalar);

}  // namespace lastbit::amdgpu
