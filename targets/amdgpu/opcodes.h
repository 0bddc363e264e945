// The table of vector instructions. A row gives what one lane computes, as a function whose signature says
// the rest: how wide each operand is, which are floating point, and whether there is a carry.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "targets/amdgpu/floats.h"

namespace lastbit::amdgpu {

// A result with a carry.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

struct Opcode {
  void (*run)(Wave&, const Step&) = nullptr;
  std::vector<Type> sources;
  Type result = Type::none;  // None for a comparison.
  bool has_flag = false;
  Flush flush_inputs = Flush::by_mode;
  Flush flush_result = Flush::by_mode;
  bool is_estimate = false;  // Its manual gives an error bound, and not its bits.
  U32 immediate = 0;

  Opcode&& flushing(Flush inputs, Flush results) && {
    flush_inputs = inputs;
    flush_result = results;
    return std::move(*this);
  }
  Opcode&& estimate() && {
    is_estimate = true;
    return std::move(*this);
  }
};

class Opcodes {
 public:
  // Generations name one instruction differently, so `names` may hold several, between spaces. In each, #
  // stands for the suffix.
  void add(std::string_view names, const Opcode& opcode, std::string_view suffix = "");
  // Null if there is none.
  [[nodiscard]] const Opcode* find(std::string_view name) const;

 private:
  std::map<std::string, Opcode, std::less<>> rows_;
};

const Opcodes& opcodes();

// Each adds the rows of one source file to the table.
void add_integer_opcodes(Opcodes& table);
void add_float_opcodes(Opcodes& table);
void add_comparison_opcodes(Opcodes& table);
void add_conversion_opcodes(Opcodes& table);
void add_division_opcodes(Opcodes& table);

namespace lanewise {

template <class T>
constexpr Type type_of = sizeof(T) == 2 ? Type::b16 : (sizeof(T) == 4 ? Type::b32 : Type::b64);
template <>
inline constexpr Type type_of<bool> = Type::bit;
template <>
inline constexpr Type type_of<I64> = Type::i64;
template <>
inline constexpr Type type_of<Half> = Type::f16;
template <>
inline constexpr Type type_of<float> = Type::f32;
template <>
inline constexpr Type type_of<double> = Type::f64;
template <class T>
constexpr Type type_of<Flagged<T>> = type_of<T>;

template <class T>
constexpr bool has_flag = std::is_same_v<T, bool>;
template <class T>
constexpr bool has_flag<Flagged<T>> = true;

template <class T>
T read(const U32* lanes, std::size_t i) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(lanes[i] | U64{lanes[most_lanes + i]} << 32U);
  } else if constexpr (is_float(type_of<T>)) {
    return std::bit_cast<T>(lanes[i] & (2 * Layout<T>::sign - 1));
  } else {
    return static_cast<T>(lanes[i]);
  }
}

template <class T>
void write(U32* lanes, U32* flags, std::size_t i, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    flags[i] = -U32{value};
  } else if constexpr (has_flag<T>) {
    write(lanes, flags, i, value.value);
    write(lanes, flags, i, value.flag);
  } else if constexpr (sizeof(T) == 8) {
    lanes[i] = static_cast<U32>(std::bit_cast<U64>(value));
    lanes[most_lanes + i] = static_cast<U32>(std::bit_cast<U64>(value) >> 32U);
  } else if constexpr (sizeof(T) == 2) {
    lanes[i] = static_cast<U16>(value);
  } else {
    lanes[i] = std::bit_cast<U32>(value);
  }
}

template <class Function, class Result, class Indices, class... Parameters>
struct Loop;

template <class Function, class Result, std::size_t... k, class... Parameters>
struct Loop<Function, Result, std::index_sequence<k...>, Parameters...> {
  LASTBIT_VECTORISED static void run(Wave& wave, const Step& step) {
    constexpr bool has_value = !std::is_same_v<Result, bool>;
    const U64 active = wave.mask(exec);
    const std::array<const U32*, sizeof...(k)> in{lanes_of(wave, step.sources[k], k)...};
    const DestinationOperand& to = step.destination;
    const bool is_direct = !has_value || (active == wave.all_lanes() && to.is_plain && !wave.flushes(to));
    U32* const out = wave.v[is_direct ? to.index : result_register].data();
    U32* const flags = wave.v[flag_register].data();
    Rules rules = wave.rules;
    rules.immediate = static_cast<U32>(step.immediate);
    for (std::size_t first = 0; first < most_lanes && active >> first != 0; first += 32) {
      // A lane reads all its operands before it writes, and no other lane's.
#pragma GCC ivdep
      for (std::size_t i = 0; i < 32; ++i) {
        if constexpr (std::is_invocable_v<Function, Rules, Parameters...>) {
          write(out, flags, first + i, Function{}(rules, read<Parameters>(in[k], first + i)...));
        } else {
          write(out, flags, first + i, Function{}(read<Parameters>(in[k], first + i)...));
        }
      }
    }
    if (!is_direct) deliver(wave, to);
    if constexpr (has_flag<Result>) deliver_flags(wave, step.mask_register);
  }
};

template <class Function, class Result, class... Parameters>
Opcode describe(Result (Function::*)(Parameters...) const) {
  return {Loop<Function, Result, std::index_sequence_for<Parameters...>, Parameters...>::run,
          {type_of<Parameters>...},
          std::is_same_v<Result, bool> ? Type::none : type_of<Result>,
          has_flag<Result>};
}

template <class Function, class Result, class... Parameters>
Opcode describe(Result (Function::*)(Rules, Parameters...) const) {
  return describe(static_cast<Result (Function::*)(Parameters...) const>(nullptr));
}

}  // namespace lanewise

// The function may take the wave's Rules before its operands. It runs on idle lanes too, so it must be
// defined for any bits.
template <class Function>
Opcode each_lane(Function /*function*/) {
  return lanewise::describe(&Function::operator());
}

}  // namespace lastbit::amdgpu
