#include "targets/amdgpu/floats.h"
#include "targets/amdgpu/lowering.h"

namespace lastbit::amdgpu {
namespace {

using Kind = Operand::Kind;

U64 bits_of_constant(const Operand& operand, Type type) {
  const unsigned width = width_of(type);
  if (operand.kind == Kind::real) {
    // LLVM prints an inline constant as a float only where its bits are those of the operand's own width.
    if (width == 64) return bits_of(operand.real);
    const auto single = static_cast<float>(operand.real);
    return type == Type::f16 ? bits_of(narrowed(single)) : bits_of(single);
  }
  const auto bits = static_cast<U64>(operand.integer);
  if (width != 64 && type != Type::bit) return static_cast<U32>(bits);
  if (!operand.is_literal || bits >> 32U != 0) return bits;
  // A literal has 32 bits: the high ones of an f64, and the low ones of an integer.
  if (type == Type::f64) return bits << 32U;
  return type == Type::i64 ? static_cast<U64>(I64{static_cast<I32>(bits)}) : bits;
}

}  // namespace

SourceOperand constant(U64 value, Type type) { return {.type = type, .constant = value}; }

SourceOperand vector_source(unsigned index, Type type) {
  return {.kind = SourceOperand::Kind::vector, .type = type, .index = index};
}

SourceOperand source_of(const Operand& operand, Type type) {
  SourceOperand source{.type = type,
                       .sign_extends = operand.sign_extended,
                       .absolute = operand.absolute,
                       .negated = operand.negated,
                       .index = operand.index};
  if (operand.kind == Kind::vector) {
    source.kind = SourceOperand::Kind::vector;
  } else if (operand.kind == Kind::scalar) {
    source.kind =
        operand.index == null_register ? SourceOperand::Kind::constant : SourceOperand::Kind::scalar;
  } else if (operand.word == "src_private_base" || operand.word == "src_shared_base") {
    source.constant = U64{operand.word == "src_private_base" ? private_aperture : group_aperture} << 32U;
  } else if (operand.kind != Kind::word) {
    source.constant = bits_of_constant(operand, type);
  } else if (operand.word != "off") {
    throw Unknown("the operand " + operand.word);
  }
  source.is_plain = !source.absolute && !source.negated;
  return source;
}

const Operand& operand_at(const Operation& operation, std::size_t i, Kind kind) {
  if (i >= operation.operands.size() || operation.operands[i].kind != kind) throw Unknown("these operands");
  return operation.operands[i];
}

}  // namespace lastbit::amdgpu
