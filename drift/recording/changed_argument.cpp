#include "drift/recording/changed_argument.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "drift/recording/signature.h"

namespace lastbit::drift {
namespace {

std::uint64_t word_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t word = 0;
  if (offset < bytes.size())
    std::memcpy(&word, &bytes[offset], std::min({size, sizeof word, bytes.size() - offset}));
  return word;
}

// Where Linux maps memory, and where the driver puts its pools. An end pointer or a host's pointer lies in no
// allocation, so the recorder has not zeroed it.
bool may_be_address(std::uint64_t word) {
  return (word >> 44U != 0 && word >> 48U == 0) || (word >> 33U != 0 && word >> 38U == 0 && word % 4 == 0);
}

// A declared type decides how the bits are read. Otherwise it is the reading that is shortest to write, as
// people choose short numbers.
std::pair<std::string, std::string> as_numbers(std::uint64_t before, std::uint64_t after, std::uint32_t size,
                                               const std::string& type) {
  using Texts = std::pair<std::string, std::string>;
  const auto integers = [&](unsigned bytes, unsigned shift) {
    const auto text = [&](std::uint64_t word) {
      const std::uint64_t top = word >> shift << (64 - (8 * bytes));
      return type.starts_with("unsigned")
                 ? std::to_string(top >> (64 - (8 * bytes)))
                 : std::to_string(static_cast<std::int64_t>(top) >> (64 - (8 * bytes)));
    };
    return Texts{text(before), text(after)};
  };
  const auto floats = [&](unsigned shift) {
    const auto text = [&](std::uint64_t word) {
      return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(word >> shift)));
    };
    return Texts{text(before), text(after)};
  };
  Texts doubles{fmt::format("{}", std::bit_cast<double>(before)),
                fmt::format("{}", std::bit_cast<double>(after))};
  if (type == "float") return floats(0);
  if (type == "double") return doubles;
  std::vector readings{integers(size, 0)};
  if (size < 4 || type.ends_with("int") || type.ends_with("long")) return readings.front();
  if (size == 8) readings.push_back(doubles);
  // A small structure holds two numbers in one word.
  for (const unsigned shift : {0U, 32U}) {
    if (((before ^ after) & ~(std::uint64_t{UINT32_MAX} << shift)) != 0) continue;
    const auto is_usual_float = [&](std::uint64_t word) {
      const float value = std::abs(std::bit_cast<float>(static_cast<std::uint32_t>(word >> shift)));
      return value > 1e-20F && value < 1e12F;
    };
    // As integers those would be hundreds of millions.
    if (size == 4 && is_usual_float(before) && is_usual_float(after)) return floats(0);
    readings.push_back(floats(shift));
    if (size == 8 && !(is_usual_float(before) && is_usual_float(after)))
      readings.push_back(integers(4, shift));
  }
  return *std::ranges::min_element(readings, {}, [](const Texts& own) {
    return contains(own.first + own.second, "nan") ? SIZE_MAX : own.first.size() + own.second.size();
  });
}

ChangedArgument::Doubt doubt_of(const KernelCode& code, wire::Parameter parameter, std::uint32_t byte) {
  using Doubt = ChangedArgument::Doubt;
  // An empty structure takes one byte.
  const bool is_scalar = parameter.size == 2 || parameter.size == 4 || parameter.size == 8;
  if (!code.problem.empty()) return is_scalar ? Doubt::sure : Doubt::unread;
  const bool is_read = std::ranges::any_of(code.effects.parameter_reads, [&](ParameterRead read) {
    return read.offset <= byte && byte < read.offset + read.size;
  });
  if (!is_read) return Doubt::unread;
  return is_scalar ? Doubt::sure : Doubt::padding;
}

}  // namespace

std::optional<ChangedArgument> changed_argument(const LaunchInRecording& a, const LaunchInRecording& b) {
  std::optional<ChangedArgument> best;
  const std::string_view one = a.event.arguments;
  const std::string_view other = b.event.arguments;
  if (one == other || a.kernel().symbol != b.kernel().symbol) return best;
  const auto is_pointer = [](const LaunchInRecording& side, std::uint32_t byte) {
    const std::span slots = side.recording.slots_of(side.event);
    return std::ranges::find(slots, byte & ~7U, &Slot::key) != slots.end();
  };
  unsigned number = 0;
  for (const wire::Parameter parameter : a.kernel().parameters) {
    ++number;
    const std::size_t end =
        std::min({std::size_t{parameter.offset} + parameter.size, one.size(), other.size()});
    for (std::uint32_t byte = parameter.offset; byte < end; ++byte) {
      if (one[byte] == other[byte]) continue;
      const auto holds_address = [&](const LaunchInRecording& side) {
        return is_pointer(side, byte) || may_be_address(word_at(side.event.arguments, byte & ~7U, 8));
      };
      ChangedArgument change{doubt_of(b.code(), parameter, byte), fmt::format("argument {}", number)};
      if (parameter.size >= 8 && holds_address(a) && holds_address(b))
        change.doubt = ChangedArgument::Doubt::address;
      if (best && best->doubt <= change.doubt) continue;
      const bool is_whole = parameter.size <= 8;
      const bool has_long_word = (byte & ~7U) >= parameter.offset && (byte | 7U) < end;
      const std::uint32_t word = has_long_word ? 8 : 4;
      const std::uint32_t start = is_whole ? parameter.offset : byte / word * word;
      const std::uint32_t size = is_whole ? parameter.size : word;
      if (!is_whole)
        change.name = fmt::format("the word at byte {} of {}", start - parameter.offset, change.name);
      change.before = fmt::format("0x{:0{}x}", word_at(one, start, size), 2 * size);
      change.after = fmt::format("0x{:0{}x}", word_at(other, start, size), 2 * size);
      const Strings types = parameter_declarations(a.kernel().symbol, a.kernel().parameters.size());
      change.numbers =
          as_numbers(word_at(one, start, size), word_at(other, start, size), size, types[number - 1]);
      best = change;
    }
  }
  return best;
}

Cause argument_cause(const ChangedArgument& change) {
  return {.kind = CauseKind::changed_input,
          .proof = proof::Reading{change.name},
          .detail = fmt::format("the host passed {} instead of {}, in {}", change.numbers.second,
                                change.numbers.first, change.name),
          .witness = Witness{.got = change.after,
                             .expected = change.before,
                             .text = fmt::format("{} is {}, where it was {}", change.name,
                                                 change.numbers.second, change.numbers.first)}};
}

std::string argument_doubt_text(const ChangedArgument& change) {
  return fmt::format("; {} differs, but {}", change.name,
                     change.doubt == ChangedArgument::Doubt::address
                         ? "looks like the address of memory that is not recorded"
                         : "the kernel is not seen to read it");
}

}  // namespace lastbit::drift
