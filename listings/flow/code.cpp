#include "listings/flow/code.h"

#include <utility>

#include "listings/flow/program.h"
#include "support/errors.h"

namespace lastbit::flow {

Hash hash_text(std::string_view text) {
  Hash hash = text.size();
  for (std::size_t at = 0; at < text.size(); at += sizeof(Hash)) {
    Hash word = 0;
    text.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    hash = mix(hash, word);
  }
  return mix(hash, 0);
}

// Each half is SplitMix64's finaliser.
Hash mix(Hash seed, Hash more) {
  const auto scramble = [](Hash bits) {
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31U;
  };
  return scramble(scramble(seed + 0x9e3779b97f4a7c15U) + more);
}

Operator logic_operator(Meaning meaning) {
  const char* name = meaning == Meaning::bit_and ? "and" : (meaning == Meaning::bit_or ? "or" : "xor");
  return {.name = name, .meaning = meaning, .commuting = 2};
}

Operand Operand::part(std::uint32_t offset, std::uint32_t bytes) const {
  if (kind == Kind::number) return number(offset < 8 ? value >> (8 * offset) : 0, bytes);
  return {kind, use, bytes, kind == Kind::bytes || kind == Kind::named ? value + offset : value};
}

Operand number(std::uint64_t bits, std::uint32_t size) {
  return {.kind = Operand::Kind::number,
          .size = size,
          .value = size < 8 ? bits & ((std::uint64_t{1} << (8 * size)) - 1) : bits};
}

Operand named(std::string_view name, std::uint32_t size) {
  return {.kind = Operand::Kind::named, .size = size, .value = hash_text(name)};
}

std::uint32_t size_of(const Operands& operands) {
  std::uint32_t size = 0;
  for (const Operand& operand : operands) size += operand.size;
  return size;
}

void Code::begin_line(Line line) {
  lines.push_back(std::move(line));
  guard_ = {};
  next_temporary_ = first_temporary;
}

void Code::guard(Operand condition, bool is_negated) {
  guard_ = {};
  // The line may write its own guard.
  if (condition.kind != Operand::Kind::none) guard_ = joined({condition});
  guard_is_negated_ = is_negated;
}

Operand Code::temporary(std::uint32_t size) {
  if (size > first_register - next_temporary_) throw InputError("an instruction has too many operands");
  const std::uint32_t cells = (size + cell_bytes - 1) / cell_bytes;
  return bytes_at(std::exchange(next_temporary_, next_temporary_ + (cells * cell_bytes)), size);
}

Step& Code::add(Step::Action action, Operands inputs, Operands outputs) {
  return steps.emplace_back(Step{.action = action,
                                 .guard_is_negated = guard_is_negated_,
                                 .line = static_cast<std::uint32_t>(lines.size() - 1),
                                 .guard = guard_,
                                 .inputs = std::move(inputs),
                                 .outputs = std::move(outputs)});
}

void Code::copy(Operands inputs, Operands outputs) {
  if (size_of(inputs) == size_of(outputs)) {
    add(Step::Action::copy, std::move(inputs), std::move(outputs));
  } else {
    compute({"resize"}, std::move(inputs), std::move(outputs));
  }
}

Operand Code::joined(Operands inputs) {
  const Operand result = temporary(size_of(inputs));
  copy(std::move(inputs), {result});
  return result;
}

void Code::compute(const Operator& op, Operands inputs, Operands outputs) {
  add(Step::Action::compute, std::move(inputs), std::move(outputs)).op = program_.intern(op);
}

void Code::compute_or_copy(const Operator& resize, Operand input, Operand output) {
  if (input.size == output.size) {
    copy({input}, {output});
  } else {
    compute(resize, {input}, {output});
  }
}

Operand Code::computed(const Operator& op, Operands inputs, std::uint32_t size) {
  const Operand result = temporary(size);
  compute(op, std::move(inputs), {result});
  return result;
}

void Code::effect(const Operator& op, Operands inputs, Operands outputs) {
  inputs.insert(inputs.end(), {here, global_memory, shared_memory, local_memory});
  outputs.insert(outputs.begin(), {global_memory, shared_memory, local_memory});
  compute(op, std::move(inputs), std::move(outputs));
}

void Code::call(Operands inputs, Operands outputs, Operand stack_pointer) {
  inputs.push_back(float_modes);
  outputs.insert(outputs.begin(), float_modes);
  effect({"call"}, std::move(inputs), std::move(outputs));
  if (stack_pointer.kind == Operand::Kind::none) return;
  steps.back().action = Step::Action::call;
  steps.back().inputs.push_back(stack_pointer);
}

Operand Code::sum(const std::vector<Term>& terms, std::uint32_t size) {
  Operands inputs;
  for (const Term& term : terms) inputs.insert(inputs.end(), {term.value, number(term.factor, size)});
  const Operand result = temporary(size);
  add(Step::Action::sum, std::move(inputs), {result});
  return result;
}

Operand Code::load(Operand memory, Operand address, std::uint32_t size) {
  const Operand result = temporary(size);
  add(Step::Action::load, {memory, address}, {result});
  return result;
}

void Code::store(Operand memory, Operand address, Operand value) {
  add(Step::Action::store, {memory, address, value}, {});
}

Operand Code::lookup(std::uint64_t table, Operand offset, std::uint32_t size) {
  const Operand result = temporary(size);
  add(Step::Action::lookup, {number(table, 8), offset}, {result}).op = program_.intern({"look up"});
  return result;
}

void Code::label(Label label) { add(Step::Action::label, {}, {}).labels = {label}; }

void Code::jump(Label target) { branch({}, {target}); }

void Code::branch(Operands condition, std::vector<Label> targets) {
  Step& step = add(Step::Action::branch, std::move(condition), {});
  step.labels = std::move(targets);
  step.op = program_.intern({"branch"});
  step.guard = {};
}

void Code::branch_if(Operand condition, bool is_negated, Label target) {
  const Label next = fresh_label();
  branch({condition}, is_negated ? std::vector{next, target} : std::vector{target, next});
  label(next);
}

void Code::end(const std::string& how, Operands results) {
  Step& step = add(Step::Action::exit, std::move(results), {});
  step.op = program_.intern({how});
  step.guard = {};
}

void Code::unrecognised(const std::string& opcode) {
  gap("the instruction " + opcode + ", which lastbit does not know");
  effect({lines.back().text}, {});
}

}  // namespace lastbit::flow
