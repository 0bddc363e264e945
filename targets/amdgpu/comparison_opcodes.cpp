// Vector comparisons. The immediate has a bit for each outcome that counts as true: less, equal, greater and
// unordered, from the lowest.
#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

template <class T>
bool holds(U32 outcomes, T a, T b) {
  return (choose(a < b, 1U, choose(a == b, 2U, choose(a > b, 4U, 8U))) & outcomes) != 0;
}

// The predicates are in the order of their immediates.
void add_predicates(Opcodes& t, Opcode opcode, const char* predicates, const char* suffix) {
  for (const std::string& predicate : split(predicates, ' ')) {
    t.add("v_cmp_" + predicate + "_#", opcode, suffix);
    ++opcode.immediate;
  }
}

template <class T>
void add_integers(Opcodes& t, const char* suffix) {
  add_predicates(t, each_lane([](Rules r, T a, T b) { return holds(r.immediate, a, b); }),
                 "f lt eq le gt ne ge t", suffix);
}

template <class T>
void add_floats(Opcodes& t, const char* suffix) {
  add_predicates(t, each_lane([](Rules r, T a, T b) { return holds(r.immediate, value_of(a), value_of(b)); }),
                 "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru", suffix);
  // The classes run: signalling, quiet, then from -infinity up to +infinity.
  using Classes = std::conditional_t<std::is_same_v<T, Half>, U16, U32>;
  t.add("v_cmp_class_#",
        each_lane([](T a, Classes classes) {
          const U32 size =
              U32{magnitude(a) != 0} + U32{!is_below(a, Layout<T>::least_normal)} + U32{!is_finite(a)};
          const U32 own = choose(is_nan(a), U32{!is_signalling(a)}, choose(rank(a) < 0, 5 - size, 6 + size));
          return (U32{classes} >> own & 1U) != 0;
        }).flushing(Flush::never, Flush::never),
        suffix);
}

}  // namespace

void add_comparison_opcodes(Opcodes& table) {
  add_integers<U16>(table, "u16");
  add_integers<I16>(table, "i16");
  add_integers<U32>(table, "u32");
  add_integers<I32>(table, "i32");
  add_integers<U64>(table, "u64");
  add_integers<I64>(table, "i64");
  add_floats<Half>(table, "f16");
  add_floats<float>(table, "f32");
  add_floats<double>(table, "f64");
}

}  // namespace lastbit::amdgpu
