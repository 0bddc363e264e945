#include "support/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "support/text.h"

namespace lastbit {
namespace {

std::string_view whole_piece(InputStream& input, std::size_t count) {
  const std::string_view bytes = input.bytes(count);
  if (bytes.size() < count) input.refuse("the .npy file is cut short");
  return bytes;
}

std::uint64_t word(InputStream& input, unsigned count, bool is_big_endian) {
  const std::string_view bytes = whole_piece(input, count);
  std::uint64_t value = 0;
  for (unsigned i = 0; i < count; ++i)
    value = (value << 8U) | static_cast<unsigned char>(bytes[is_big_endian ? i : count - 1 - i]);
  return value;
}

// The value of a key in the header's dictionary, between these delimiters.
std::string field(InputStream& input, const std::string& header, const std::string& key, char open,
                  char close) {
  const std::string opening = fmt::format("'{}':{}", key, open);
  const std::size_t at = header.find(opening);
  const std::size_t end = at == std::string::npos ? at : header.find(close, at + opening.size());
  if (end == std::string::npos) input.refuse(fmt::format("the .npy header has no plain '{}'", key));
  return header.substr(at + opening.size(), end - at - opening.size());
}

double from_half(std::uint64_t bits) {
  const int exponent = static_cast<int>((bits >> 10U) & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits >> 15U) != 0 ? -magnitude : magnitude;
}

}  // namespace

std::string NpyHeader::shape_text() const {
  Strings sizes;
  for (const std::uint64_t size : shape) sizes.push_back(std::to_string(size));
  return "(" + join(sizes, ", ") + ")";
}

NpyHeader read_npy_header(InputStream& input) {
  const char version = whole_piece(input, npy_magic.size() + 2)[npy_magic.size()];
  if (version < 1 || version > 3) input.refuse("its version of the .npy format is not 1, 2 or 3");
  const std::uint64_t size = word(input, version == 1 ? 2 : 4, false);
  if (size > 65535) input.refuse("the .npy header is longer than 64 KiB");
  const std::string text = replaced(replaced(std::string(whole_piece(input, size)), " ", ""), "\"", "'");

  const std::string type = field(input, text, "descr", '\'', '\'');
  const Strings known{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"};
  if (type.size() != 3 || !contains(known, type.substr(1))) {
    const bool is_complex = type.size() > 1 && type[1] == 'c';
    input.refuse(fmt::format("its type is {}{}; save an array of float16, float32, float64 or integers",
                             excerpt(type), is_complex ? ", which is complex" : ""));
  }
  NpyHeader header{type[1], static_cast<unsigned>(type[2] - '0'), type[0] == '>'};
  for (const std::string& part : split(field(input, text, "shape", '(', ')'), ',')) {
    if (part.empty()) continue;
    std::uint64_t& length = header.shape.emplace_back();
    if (std::from_chars(part.data(), part.data() + part.size(), length).ec != std::errc())
      input.refuse(fmt::format("the .npy header has {} in its shape", excerpt(part)));
    header.count = static_cast<std::uint64_t>(
        std::min(static_cast<long double>(header.count) * static_cast<long double>(length), 0x1p60L));
  }
  return header;
}

double read_npy_item(InputStream& input, const NpyHeader& header) {
  const std::uint64_t bits = word(input, header.item_bytes, header.is_big_endian);
  const unsigned unused = 64 - (8 * header.item_bytes);
  if (header.kind == 'u') return static_cast<double>(bits);
  if (header.kind == 'i') return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  if (header.item_bytes == 2) return from_half(bits);
  return header.item_bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                : std::bit_cast<double>(bits);
}

}  // namespace lastbit
