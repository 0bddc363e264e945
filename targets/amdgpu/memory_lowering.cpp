// Loads, stores and atomics. Global addresses are the host's own.
//
// A step's sources are a lane's part of the address, the wave's part, the data, and a buffer's resource or
// the value that a compare-and-swap expects. Its immediate is the offset.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "support/errors.h"
#include "targets/amdgpu/lowering.h"

namespace lastbit::amdgpu {
namespace {

using Kind = Operand::Kind;
using Byte = unsigned char;

enum class Space : std::uint8_t { flat, stack, buffer, group };

Byte* within(Byte* memory, std::size_t size, U32 offset, unsigned bytes, const char* what) {
  if (std::size_t{offset} + bytes > size) throw DeviceFault(std::string("read or wrote outside its ") + what);
  return memory + offset;
}

// Calls body(lane, place, is_global) for each active lane.
template <Space space, class Body>
void each_place(Wave& wave, const Step& step, unsigned bytes, Body body) {
  const U32* const own = lanes_of(wave, step.sources[0], 0);
  const bool is_wide = step.sources[0].type == Type::b64;
  U64 shared = wave.uniform(step.sources[1]);
  if constexpr (space == Space::buffer) {
    if (wave.uniform(step.sources[3]) != stack_resource)
      throw Undecided("it uses a buffer resource of its own, which the evaluator does not model");
    shared /= wave.lanes;  // A wave's offset counts the bytes of all its lanes.
  }
  const std::size_t stack_bytes = wave.stacks.size() / wave.lanes;
  for (U64 left = wave.mask(exec); left != 0; left &= left - 1) {
    const auto lane = static_cast<unsigned>(std::countr_zero(left));
    const U64 address =
        shared + step.immediate + own[lane] + (is_wide ? U64{own[most_lanes + lane]} << 32U : 0);
    const auto offset = static_cast<U32>(address);
    if (space == Space::group || (space == Space::flat && address >> 32U == group_aperture)) {
      body(lane, within(wave.group->memory.data(), wave.group->memory.size(), offset, bytes, "shared memory"),
           false);
    } else if (space != Space::flat || address >> 32U == private_aperture) {
      body(lane, within(wave.stacks.data() + (lane * stack_bytes), stack_bytes, offset, bytes, "stack"),
           false);
    } else {
      body(lane, reinterpret_cast<Byte*>(address), true);  // NOLINT(performance-no-int-to-ptr)
    }
  }
}

U32 read_word(const Byte* place, unsigned bytes) {
  U32 word = 0;
  if (bytes == 4) {
    std::memcpy(&word, place, 4);
    return word;
  }
  return place[0] | (bytes == 2 ? U32{place[1]} << 8U : 0);
}

void write_word(Wave& wave, Byte* place, unsigned bytes, U32 word, bool is_global) {
  if (is_global && wave.group->keeps_journal)
    wave.group->journal.push_back({place, bytes, read_word(place, bytes), word & ~0U >> (32 - 8 * bytes)});
  if (bytes == 4) {
    std::memcpy(place, &word, 4);
    return;
  }
  place[0] = static_cast<Byte>(word);
  if (bytes == 2) place[1] = static_cast<Byte>(word >> 8U);
}

template <Space space>
void load(Wave& wave, const Step& step) {
  const unsigned bytes = step.bytes;
  const unsigned size = std::min(bytes, 4U);
  const DestinationOperand& to = step.destination;
  const U32 sign = step.sources[2].sign_extends ? 1U << (8 * size - 1) : 0;
  const U32 field = ~0U >> (32 - to.field.bits) << to.field.shift;
  each_place<space>(wave, step, bytes, [&](unsigned lane, const Byte* place, bool) {
    for (unsigned at = 0; at < bytes; at += 4) {
      U32& word = wave.v[to.index + (at / 4)][lane];
      word = (word & ~field) | (((read_word(place + at, size) ^ sign) - sign) << to.field.shift & field);
    }
  });
}

template <Space space>
void store(Wave& wave, const Step& step) {
  const unsigned bytes = step.bytes;
  const SourceOperand& data = step.sources[2];
  each_place<space>(wave, step, bytes, [&](unsigned lane, Byte* place, bool is_global) {
    for (unsigned at = 0; at < bytes; at += 4)
      write_word(wave, place + at, std::min(bytes, 4U),
                 wave.v[data.index + (at / 4)][lane] >> data.field.shift, is_global);
  });
}

// A program with atomics runs one work-group at a time, so a plain read and write will do.
template <Space space>
void update(Wave& wave, const Step& step) {
  const unsigned bytes = step.bytes;
  each_place<space>(wave, step, bytes, [&](unsigned lane, Byte* place, bool is_global) {
    const auto value = [&](const SourceOperand& source) {
      return wave.v[source.index][lane] | (bytes == 8 ? U64{wave.v[source.index + 1][lane]} << 32U : 0);
    };
    U64 old = 0;
    std::memcpy(&old, place, bytes);
    bool matches = old == value(step.sources[3]);
    const U64 result = step.function(old, value(step.sources[2]), matches);
    for (unsigned at = 0; at < bytes; at += 4) {
      write_word(wave, place + at, 4, static_cast<U32>(result >> (8 * at)), is_global);
      wave.v[step.destination.index + (at / 4)][lane] = static_cast<U32>(old >> (8 * at));
    }
  });
}

void load_scalars(Wave& wave, const Step& step) {
  const unsigned bytes = step.bytes;
  const U64 address = wave.uniform(step.sources[0]) + wave.uniform(step.sources[1]) + step.immediate;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a lane holds the address.
  const auto* const place = reinterpret_cast<const Byte*>(
      address & ~U64{std::min(bytes, 4U) - 1});  // NOLINT(performance-no-int-to-ptr)
  const U32 sign = step.sources[2].sign_extends ? 1U << (8 * bytes - 1) : 0;
  for (unsigned at = 0; at < bytes; at += 4)
    wave.s[step.destination.index + (at / 4)] = (read_word(place + at, std::min(bytes, 4U)) ^ sign) - sign;
}

// Each lane reads the lane that its address names, and gets zero from one that is idle.
void pull_from_lanes(Wave& wave, const Step& step) {
  const U32* const address = lanes_of(wave, step.sources[0], 0);
  const U32* const data = lanes_of(wave, step.sources[2], 1);
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    const U64 from = static_cast<U32>(address[lane] + step.immediate) / 4 % wave.lanes;
    wave.v[result_register][lane] = (wave.mask(exec) >> from & 1U) != 0 ? data[from] : 0;
  }
  deliver(wave, step.destination);
}

// The flag says whether memory holds what a compare-and-swap expects. Float atomics are left out, since their
// order is the hardware's to choose.
U64 (*atomic_function(const Strings& parts))(U64, U64, bool&) {
  const auto swap_if = [](U64 old, U64 data, bool& matches) { return matches ? data : old; };
  const auto larger = [](U64 old, U64 data, bool&) { return std::max(old, data); };
  const auto smaller = [](U64 old, U64 data, bool&) { return std::min(old, data); };
  static const std::map<std::string, U64 (*)(U64, U64, bool&)> functions{
      {"add", [](U64 old, U64 data, bool&) { return old + data; }},
      {"sub", [](U64 old, U64 data, bool&) { return old - data; }},
      {"or", [](U64 old, U64 data, bool&) { return old | data; }},
      {"and", [](U64 old, U64 data, bool&) { return old & data; }},
      {"swap", [](U64, U64 data, bool&) { return data; }},
      {"umax", larger},
      {"max", larger},
      {"umin", smaller},
      {"min", smaller},
      {"cmpswap", swap_if},
      {"cmpst", swap_if},
      {"cmpstore", swap_if}};
  const auto found = functions.find(parts.at(parts[0] == "ds" ? 1 : 2));
  if (found == functions.end() || contains(parts.back(), "f") || parts.back().starts_with('i'))
    throw Unknown("");
  return found->second;
}

class Lowering {
 public:
  explicit Lowering(const Operation& operation) : operation_(operation), parts_(split(operation.name, '_')) {
    static const Strings known = split_words("offset offset0 offset1 offen glc slc dlc sc0 sc1 nt th scope");
    for (const auto& [name, value] : operation.modifiers) {
      if (!contains(known, name)) throw Unknown("the modifier " + name);
    }
    step_.immediate = operation.number("offset");
    read_size();
  }

  Steps scalar() {
    step_.run = load_scalars;
    step_.destination.index = operand_at(operation_, 0, Kind::scalar).index;
    step_.sources[0] = source_of(operand_at(operation_, 1, Kind::scalar), Type::b64);
    const Operand& offset = operation_.operands.at(2);
    if (offset.is_register()) step_.sources[1] = source_of(offset, Type::b32);
    step_.immediate += offset.integer;
    return {step_};
  }

  template <Space space>
  Steps vector() {
    const bool loads = operation_.stem.starts_with("load") || operation_.stem.starts_with("read");
    const bool stores = operation_.stem.starts_with("store") || operation_.stem.starts_with("write");
    if (space == Space::buffer && !loads && !stores) throw Unknown("");
    // A buffer's data comes first. Elsewhere the order is the result, the address, the data, the wave's part.
    std::size_t next = 0;
    if (operation_.writes_first) take_result(operation_.operands.at(next++));
    if (space == Space::buffer && stores) take_data(next++);
    const Operand& address = operation_.operands.at(next++);
    step_.sources[0] = source_of(address, address.count == 2 ? Type::b64 : Type::b32);
    if (space != Space::buffer && !loads) take_data(next++);
    if (space == Space::buffer)
      step_.sources[3] = {.kind = SourceOperand::Kind::scalar,
                          .type = Type::b32,
                          .index = operand_at(operation_, next++, Kind::scalar).index + 3};
    if (space != Space::group && next < operation_.operands.size())
      step_.sources[1] = source_of(operation_.operands[next], space == Space::flat ? Type::b64 : Type::b32);

    step_.run = loads ? load<space> : store<space>;
    if (operation_.stem == "bpermute") {
      step_.run = pull_from_lanes;
    } else if (!loads && !stores) {
      step_.run = update<space>;
      take_atomic();
    }
    const bool has_two_places = operation_.stem.starts_with("read2") ||
                                operation_.stem.starts_with("write2") || contains(parts_, "2addr");
    return has_two_places ? at_two_places(loads) : Steps{step_};
  }

 private:
  void read_size() {
    static const std::map<std::string, unsigned> sizes{{"byte", 1},  {"ubyte", 1},  {"sbyte", 1},
                                                       {"short", 2}, {"ushort", 2}, {"sshort", 2},
                                                       {"dword", 4}, {"x2", 8}};
    step_.bytes = contains(parts_, "atomic") ? 4 : 0;
    for (const std::string& part : parts_) {
      if (sizes.contains(part)) step_.bytes = sizes.at(part);
      if (part.starts_with("dwordx")) step_.bytes = 4 * std::stoi(part.substr(6));
      const bool is_type =
          part.size() > 1 && contains("biu", part.substr(0, 1)) && part[1] >= '1' && part[1] <= '9';
      if (is_type) step_.bytes = std::stoi(part.substr(1)) / 8;
      if (part == "sbyte" || part == "sshort" || part == "i8" || part == "i16")
        step_.sources[2].sign_extends = true;
    }
    if (step_.bytes == 0 || contains(parts_, "addtid") || contains(parts_, "lds")) throw Unknown("");
  }

  [[nodiscard]] Field half() const {
    if (!contains(parts_, "d16")) return {};
    return {static_cast<std::uint8_t>(contains(parts_, "hi") ? 16 : 0), 16};
  }

  void take_result(const Operand& operand) {
    step_.destination = {.type = Type::b32, .field = half(), .index = operand.index};
  }

  void take_data(std::size_t i) {
    step_.sources[2] = vector_source(operand_at(operation_, i, Kind::vector).index, Type::b32);
    step_.sources[2].field = half();
  }

  void take_atomic() {
    step_.function = atomic_function(parts_);
    if (!operation_.writes_first) step_.destination.index = spare_register;
    if (contains(parts_, "cmpswap")) step_.sources[3].index = step_.sources[2].index + (step_.bytes / 4);
    if (!operation_.stem.starts_with("cmpst")) return;
    step_.sources[3].index = operation_.operands.back().index;
    if (operation_.stem == "cmpst") std::swap(step_.sources[2].index, step_.sources[3].index);
  }

  [[nodiscard]] Steps at_two_places(bool loads) const {
    const unsigned bytes = step_.bytes;
    const I64 unit = bytes * (contains(operation_.name, "st64") || contains(parts_, "stride64") ? 64L : 1L);
    Steps both{step_, step_};
    both[0].immediate = unit * operation_.number("offset0");
    both[1].immediate = unit * operation_.number("offset1");
    if (!loads) both[1].sources[2].index = operation_.operands.back().index;
    both[1].destination.index += bytes / 4;
    // The load that replaces the address goes last.
    if (loads && step_.sources[0].index - step_.destination.index < bytes / 4) std::swap(both[0], both[1]);
    return both;
  }

  const Operation& operation_;
  Strings parts_;
  Step step_;
};

}  // namespace

bool is_memory(const Operation& operation) {
  static const Strings classes{"flat", "global", "scratch", "buffer", "ds"};
  return operation.name.starts_with("s_load_") ||
         contains(classes, operation.name.substr(0, operation.name.find('_')));
}

Steps lower_memory(const Operation& operation) {
  Lowering lowering(operation);
  if (operation.name.starts_with("s_")) return lowering.scalar();
  if (operation.name.starts_with("ds_")) return lowering.vector<Space::group>();
  if (operation.name.starts_with("scratch_")) return lowering.vector<Space::stack>();
  return operation.name.starts_with("buffer_") ? lowering.vector<Space::buffer>()
                                               : lowering.vector<Space::flat>();
}

}  // namespace lastbit::amdgpu
