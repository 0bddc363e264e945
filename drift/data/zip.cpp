#include "drift/data/zip.h"

#include <fmt/core.h>

#include "listings/elf_file.h"
#include "support/errors.h"
#include "support/input_stream.h"

namespace lastbit::drift {
namespace {

constexpr std::uint64_t in_zip64 = 0xffffffff;

std::uint64_t number(std::string_view bytes, std::uint64_t offset, unsigned size) {
  std::uint64_t value = 0;
  part_of(bytes, offset, size).copy(reinterpret_cast<char*>(&value), size);
  return value;
}

// The values that did not fit stand in an extra field, in this order.
void widen(std::string_view extra, std::initializer_list<std::uint64_t*> values) {
  while (extra.size() >= 4 && number(extra, 0, 2) != 1)
    extra.remove_prefix(part_of(extra, 0, 4 + number(extra, 2, 2)).size());
  std::uint64_t at = 4;
  for (std::uint64_t* value : values) {
    if (*value == in_zip64) *value = number(extra, std::exchange(at, at + 8), 8);
  }
}

}  // namespace

std::vector<ZipMember> zip_members(const Path& path) {
  const MappedFile file(path);
  const std::string_view bytes = file.bytes();
  const std::size_t tail = bytes.size() - std::min<std::size_t>(bytes.size(), 65535 + 22);
  const std::size_t found = bytes.substr(tail).rfind("PK\5\6");
  if (found == std::string_view::npos || tail + found + 22 > bytes.size())
    throw InputError("it is truncated: the zip archive has no directory at its end");
  const std::size_t end = tail + found;
  std::uint64_t count = number(bytes, end + 10, 2);
  std::uint64_t at = number(bytes, end + 16, 4);
  if (end >= 20 && bytes.substr(end - 20).starts_with("PK\6\7")) {
    const std::string_view wide = part_of(bytes, number(bytes, end - 12, 8), 56);
    count = number(wide, 32, 8);
    at = number(wide, 48, 8);
  }
  std::vector<ZipMember> members;
  for (; count > 0; --count) {
    const std::string_view entry = part_of(bytes, at, 46);
    if (!entry.starts_with("PK\1\2")) throw InputError("its zip directory is damaged");
    const std::string_view name = part_of(bytes, at + 46, number(entry, 28, 2));
    const std::string_view extra = part_of(bytes, at + 46 + name.size(), number(entry, 30, 2));
    at += 46 + name.size() + extra.size() + number(entry, 32, 2);
    const std::uint64_t method = number(entry, 10, 2);
    if ((method != 0 && method != 8) || (number(entry, 8, 2) & 1U) != 0)
      throw InputError(
          fmt::format("its member {} is encrypted, or is neither stored nor deflated", excerpt(name)));
    ZipMember member{std::string(name),
                     {path, number(entry, 42, 4), number(entry, 20, 4), method == 8},
                     number(entry, 24, 4)};
    Extent& extent = member.extent;
    widen(extra, {&member.size, &extent.size, &extent.offset});
    const std::string_view local = part_of(bytes, extent.offset, 30);
    extent.offset += 30 + number(local, 26, 2) + number(local, 28, 2);
    part_of(bytes, extent.offset, extent.size);
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace lastbit::drift
