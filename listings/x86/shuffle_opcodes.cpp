// The vector instructions that only move bytes, as copies.
#include "listings/opcode_table.h"
#include "listings/x86/operands.h"

namespace lastbit::x86 {
namespace {

// Elements are counted from the start of their group of 16 bytes.
class Shuffle {
 public:
  Shuffle(Access& access, std::uint32_t bytes, bool is_unary)
      : x(access), element(bytes), per_group(std::max(16 / bytes, 1U)) {
    has_immediate_ = x[x.last()].is(Argument::Kind::immediate);
    immediate = x[x.last()].number;
    b = x.read(x.last() - (has_immediate_ ? 1 : 0));
    a = is_unary ? b : x.read(x.is_vex ? 1 : 0);
  }

  // `pick` takes an element's index in its group, and in the whole register.
  template <class Pick>
  void write(Pick pick) {
    Operands elements;
    for (unsigned i = 0; i < x[0].size / element; ++i) {
      group_ = i / per_group * per_group;
      elements.push_back(pick(i % per_group, i));
    }
    x.write(0, x.code.joined(elements));
  }

  [[nodiscard]] Operand from(const Operand& source, unsigned index) const {
    return source.part((group_ + index) * element, element);
  }
  [[nodiscard]] unsigned field(unsigned at, unsigned bits) const {
    return immediate >> at & ((1U << bits) - 1);
  }

  Access& x;
  const std::uint32_t element;
  const unsigned per_group;
  std::uint64_t immediate;
  Operand a;
  Operand b;

 private:
  bool has_immediate_;
  unsigned group_ = 0;
};

void move_all(Access& x, std::uint32_t /*element*/) { x.write(0, x.read(1)); }

void move_and_clear(Access& x, std::uint32_t element) { x.write(0, x.read(1, element)); }

void move_scalar(Access& x, std::uint32_t element) {
  if (x[0].is(Argument::Kind::memory) || x[1].is(Argument::Kind::memory)) return move_and_clear(x, element);
  x.write(0, x.code.joined({x.read(x.last(), element), x.read(x.last() - 1).part(element, 16 - element)}));
}

template <bool to_high, bool from_high>
void move_half(Access& x, std::uint32_t /*element*/) {
  if (x[0].is(Argument::Kind::memory)) return x.write(0, x.read(1).part(to_high ? 8 : 0, 8));
  const Operand moved = x.read(x.last()).part(from_high ? 8 : 0, 8);
  const Operand kept = x.read(x.last() - 1).part(to_high ? 0 : 8, 8);
  x.write(0, x.code.joined(to_high ? Operands{kept, moved} : Operands{moved, kept}));
}

void broadcast(Access& x, std::uint32_t element) {
  x.write(0, x.code.joined(Operands(std::max(x[0].size / element, 1U), x.read(1, element))));
}

template <unsigned parity>
void duplicate(Access& x, std::uint32_t element) {
  Shuffle s(x, element, true);
  s.write([&](unsigned i, unsigned) { return s.from(s.b, (i & ~1U) + parity); });
}

template <bool is_high>
void unpack(Access& x, std::uint32_t element) {
  Shuffle s(x, element, false);
  s.write([&](unsigned i, unsigned) {
    return s.from(i % 2 == 0 ? s.a : s.b, (i + (is_high ? s.per_group : 0)) / 2);
  });
}

template <bool is_unary>
void pick_by_immediate(Access& x, std::uint32_t element) {
  Shuffle s(x, element, is_unary);
  s.write([&](unsigned i, unsigned whole) {
    return s.from(i < s.per_group / 2 ? s.a : s.b, element == 4 ? s.field(2 * i, 2) : s.field(whole, 1));
  });
}

void blend(Access& x, std::uint32_t element) {
  Shuffle s(x, element, false);
  s.write([&](unsigned i, unsigned whole) { return s.from(s.field(whole % 8, 1) != 0 ? s.b : s.a, i); });
}

void insert_float(Access& x, std::uint32_t element) {
  Shuffle s(x, element, false);
  s.write([&](unsigned i, unsigned) {
    if (s.field(i, 1) != 0) return flow::number(0, element);
    return i == s.field(4, 2) ? s.from(s.b, s.b.size == 4 ? 0 : s.field(6, 2)) : s.from(s.a, i);
  });
}

void insert(Access& x, std::uint32_t element) {
  Shuffle s(x, element, false);
  s.write([&](unsigned, unsigned i) {
    return i == s.immediate % (x[0].size / element) ? s.b.part(0, element) : s.a.part(i * element, element);
  });
}

void extract(Access& x, std::uint32_t element) {
  x.write(0, x.read(1).part(static_cast<std::uint64_t>(x[2].number) * element % x[1].size, element));
}

template <bool is_left>
void shift_bytes(Access& x, std::uint32_t element) {
  Shuffle s(x, element, true);
  s.write([&](unsigned i, unsigned) {
    const unsigned index = is_left ? i - s.field(0, 8) : i + s.field(0, 8);
    return index < s.per_group ? s.from(s.b, index) : flow::number(0, element);
  });
}

struct ShuffleRow {
  const char* names;
  void (*lift)(Access&, std::uint32_t element);
  std::uint32_t element = 0;
};

const OpcodeTable<ShuffleRow> shuffle_opcodes{
    {"movaps movapd movups movupd movdqa movdqu movdqa32 movdqa64 movdqu8 movdqu16 movdqu32 movdqu64 lddqu "
     "movntps movntpd movntdq movntdqa",
     move_all},
    {"movw", move_and_clear, 2},
    {"movd", move_and_clear, 4},
    {"movq", move_and_clear, 8},
    {"movsh", move_scalar, 2},
    {"movss", move_scalar, 4},
    {"movsd", move_scalar, 8},
    {"movlps movlpd", move_half<false, false>},
    {"movhps movhpd movlhps", move_half<true, false>},
    {"movhlps", move_half<false, true>},
    {"pbroadcastb", broadcast, 1},
    {"pbroadcastw", broadcast, 2},
    {"broadcastss pbroadcastd", broadcast, 4},
    {"broadcastsd pbroadcastq broadcastf32x2 broadcasti32x2", broadcast, 8},
    {"broadcastf128 broadcasti128 broadcastf32x4 broadcasti32x4 broadcastf64x2 broadcasti64x2", broadcast,
     16},
    {"broadcastf32x8 broadcasti32x8 broadcastf64x4 broadcasti64x4", broadcast, 32},
    {"movsldup", duplicate<0>, 4},
    {"movshdup", duplicate<1>, 4},
    {"movddup", duplicate<0>, 8},
    {"punpcklbw", unpack<false>, 1},
    {"punpcklwd", unpack<false>, 2},
    {"unpcklps punpckldq", unpack<false>, 4},
    {"unpcklpd punpcklqdq", unpack<false>, 8},
    {"punpckhbw", unpack<true>, 1},
    {"punpckhwd", unpack<true>, 2},
    {"unpckhps punpckhdq", unpack<true>, 4},
    {"unpckhpd punpckhqdq", unpack<true>, 8},
    {"shufps", pick_by_immediate<false>, 4},
    {"shufpd", pick_by_immediate<false>, 8},
    {"pshufd permilps", pick_by_immediate<true>, 4},
    {"permilpd", pick_by_immediate<true>, 8},
    {"pblendw", blend, 2},
    {"blendps pblendd", blend, 4},
    {"blendpd", blend, 8},
    {"insertps", insert_float, 4},
    {"pinsrb", insert, 1},
    {"pinsrw", insert, 2},
    {"pinsrd", insert, 4},
    {"pinsrq", insert, 8},
    {"insertf128 inserti128 insertf32x4 inserti32x4 insertf64x2 inserti64x2", insert, 16},
    {"insertf32x8 inserti32x8 insertf64x4 inserti64x4", insert, 32},
    {"pextrb", extract, 1},
    {"pextrw", extract, 2},
    {"pextrd extractps", extract, 4},
    {"pextrq", extract, 8},
    {"extractf128 extracti128 extractf32x4 extracti32x4 extractf64x2 extracti64x2", extract, 16},
    {"extractf32x8 extracti32x8 extractf64x4 extracti64x4", extract, 32},
    {"pslldq", shift_bytes<true>, 1},
    {"psrldq", shift_bytes<false>, 1},
};

}  // namespace

bool lift_shuffle(Access& access) {
  const ShuffleRow* row = shuffle_opcodes.find(access.name);
  // Picking by a register is no copy.
  if (row == nullptr || (access.name.starts_with("permil") && !access[2].is(Argument::Kind::immediate)))
    return false;
  row->lift(access, row->element);
  return true;
}

}  // namespace lastbit::x86
