// The layouts are those of Clang's "Clang Offload Bundler" document.
#include "listings/amdgpu/bundle.h"

#include <zlib.h>

#include <algorithm>

#include "listings/elf_file.h"
#include "support/errors.h"
#include "support/shared_library.h"

namespace lastbit::amdgpu {
namespace {

using Visit = std::function<void(std::string_view)>;

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr std::string_view archive_magic = "!<arch>\n";
constexpr std::uint64_t largest_bundle = std::uint64_t{2} << 30U;

bool is_code_object(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) && bytes.size() >= sizeof(Elf64_Ehdr) &&
         record_at<Elf64_Ehdr>(bytes, 0).e_machine == EM_AMDGPU;
}

bool is_bundle(std::string_view bytes) {
  return bytes.starts_with(plain_magic) || bytes.starts_with(compressed_magic);
}

// Each returns the size of the bundle at the start of the bytes.
std::uint64_t read_plain(std::string_view bytes, const Visit& visit) {
  struct Entry {
    std::uint64_t offset, size, name_size;
  };
  std::uint64_t at = plain_magic.size() + 8;
  std::uint64_t end = 0;
  for (auto left = record_at<std::uint64_t>(bytes, plain_magic.size()); left > 0; --left) {
    const auto entry = record_at<Entry>(bytes, at);
    at += sizeof entry + part_of(bytes, at + sizeof entry, entry.name_size).size();
    const std::string_view contents = part_of(bytes, entry.offset, entry.size);
    if (is_code_object(contents)) visit(contents);
    end = std::max(end, entry.offset + entry.size);
  }
  return std::max(at, end);
}

// Each unpacks one stream, and returns how many of the packed bytes it used.
std::uint64_t inflate_zlib(std::string_view packed, std::string& plain) {
  uLongf size = plain.size();
  uLong used = packed.size();
  const int status = uncompress2(reinterpret_cast<Bytef*>(plain.data()), &size,
                                 reinterpret_cast<const Bytef*>(packed.data()), &used);
  return status == Z_OK && size == plain.size() ? used : 0;
}

std::uint64_t inflate_zstd(std::string_view packed, std::string& plain) {
  static const SharedLibrary zstd =
      SharedLibrary::first_of({"libzstd.so.1"}, "it is compressed with Zstandard; install libzstd1");
  std::size_t (*frame_size)(const void*, std::size_t) = zstd["ZSTD_findFrameCompressedSize"];
  std::size_t (*decompress)(void*, std::size_t, const void*, std::size_t) = zstd["ZSTD_decompress"];
  const std::size_t used = frame_size(packed.data(), packed.size());
  return used <= packed.size() && decompress(plain.data(), plain.size(), packed.data(), used) == plain.size()
             ? used
             : 0;
}

std::uint64_t read_compressed(std::string_view bytes, const Visit& visit) {
  const auto version = record_at<std::uint16_t>(bytes, 4);
  const auto method = record_at<std::uint16_t>(bytes, 6);
  if (version < 1 || version > 3 || method > 1)
    throw Unavailable("its bundle is compressed in a way that lastbit does not know");
  // Version 2 added the packed size before the plain one, and version 3 widened both. A hash follows them.
  const std::uint64_t size = version == 3 ? record_at<std::uint64_t>(bytes, 16)
                                          : record_at<std::uint32_t>(bytes, 4UL + (4UL * version));
  const std::uint64_t start = version == 3 ? 32 : 16 + (4 * version);
  if (size > largest_bundle) throw InputError("one of its bundles would unpack to over 2 GiB");
  // Neither method packs tighter than this.
  if (size / 32768 > bytes.size())
    throw InputError("it is truncated or damaged: a compressed bundle is too short");
  std::string plain(size, '\0');
  const std::string_view packed = bytes.substr(part_of(bytes, 0, start).size());
  const std::uint64_t used = method == 0 ? inflate_zlib(packed, plain) : inflate_zstd(packed, plain);
  if (used == 0 || !plain.starts_with(plain_magic))
    throw InputError("it is truncated or damaged: a compressed bundle does not unpack");
  read_plain(plain, visit);
  return start + used;
}

// The linker puts one bundle after another, with zeros between them.
void read_bundles(std::string_view bytes, const Visit& visit) {
  while (!bytes.empty()) {
    if (!is_bundle(bytes))
      throw InputError("it is damaged: its HIP section holds something other than bundles");
    bytes.remove_prefix(bytes.starts_with(plain_magic) ? read_plain(bytes, visit)
                                                       : read_compressed(bytes, visit));
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

void for_each_member(std::string_view archive, const Visit& visit) {
  constexpr std::size_t header_size = 60;
  for (std::uint64_t at = archive_magic.size(); at < archive.size();) {
    const std::string size_text(part_of(archive, at, header_size).substr(48, 10));
    const std::string_view member =
        part_of(archive, at + header_size, std::strtoull(size_text.c_str(), nullptr, 10));
    if (member.starts_with(ELFMAG)) visit(member);
    at += header_size + member.size() + (member.size() % 2);
  }
}

}  // namespace

bool holds_code_objects(std::string_view bytes) {
  if (is_code_object(bytes) || is_bundle(bytes)) return true;
  if (bytes.starts_with(ELFMAG)) return !ElfFile(bytes).contents(".hip_fatbin").empty();
  bool found = false;
  if (bytes.starts_with(archive_magic))
    for_each_member(bytes, [&](std::string_view member) { found = found || holds_code_objects(member); });
  return found;
}

void for_each_code_object(std::string_view bytes, const Visit& visit) {
  if (is_code_object(bytes)) {
    visit(bytes);
  } else if (bytes.starts_with(archive_magic)) {
    for_each_member(bytes, [&](std::string_view member) { for_each_code_object(member, visit); });
  } else {
    read_bundles(is_bundle(bytes) ? bytes : ElfFile(bytes).contents(".hip_fatbin"), visit);
  }
}

}  // namespace lastbit::amdgpu
