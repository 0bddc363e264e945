#include "support/input_stream.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

constexpr std::size_t piece = std::size_t{1} << 18U;
constexpr std::size_t largest_utf16 = std::size_t{1} << 30U;

gzFile opened(const Path& path) {
  require_readable(path);
  gzFile file = gzopen(path.c_str(), "rbe");
  if (file == nullptr) throw InputError(fmt::format("cannot open '{}'", path.string()));
  return file;
}

}  // namespace

InputStream::InputStream(const Path& path) : name_(path.string()), file_(opened(path), gzclose) {
  const std::string_view mark = peek(2);
  const bool is_utf16 = mark == "\xff\xfe" || mark == "\xfe\xff";
  while (is_utf16 && read_more()) {
    if (buffer_.size() > largest_utf16) refuse("it is over 1 GiB of UTF-16; save it as UTF-8");
  }
  if (is_utf16 || peek(3) == byte_order_mark) buffer_ = as_utf8(buffer_);
}

bool InputStream::read_more() {
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t old = buffer_.size();
  buffer_.resize(old + piece);
  const int count = gzread(file_.get(), &buffer_[old], piece);
  buffer_.resize(old + static_cast<std::size_t>(std::max(count, 0)));
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error != Z_OK) {
    throw InputError(name_ +
                     (error == Z_ERRNO ? ": it cannot be read" : ": its gzip data is damaged or cut short"));
  }
  return count > 0;
}

std::string_view InputStream::peek(std::size_t count) {
  while (buffer_.size() - start_ < count && read_more()) {
  }
  return std::string_view(buffer_).substr(start_, count);
}

std::string_view InputStream::bytes(std::size_t count) {
  const std::string_view taken = peek(count);
  start_ += taken.size();
  consumed_ += taken.size();
  return taken;
}

std::optional<std::string_view> InputStream::line(std::size_t longest) {
  if (peek(1).empty()) return std::nullopt;
  ++line_number_;
  std::size_t length = 0;
  do {
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    while (length < rest.size() && rest[length] != '\n' && rest[length] != '\r') ++length;
    if (length > longest) refuse(fmt::format("this line is longer than {}", plural(longest, "byte")));
  } while (start_ + length == buffer_.size() && read_more());
  const bool two_byte_ending = peek(length + 2).substr(length) == "\r\n";
  return bytes(length + (two_byte_ending ? 2 : 1)).substr(0, length);
}

void InputStream::refuse(std::string_view problem) const {
  throw InputError(line_number_ == 0 ? fmt::format("{}: {}", name_, problem)
                                     : fmt::format("{}:{}: {}", name_, line_number_, problem));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace lastbit
