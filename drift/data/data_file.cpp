#include "drift/data/data_file.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "drift/recording/format.h"
#include "support/errors.h"
#include "support/input_stream.h"
#include "support/npy.h"
#include "support/text.h"
#include "support/unicode.h"
#include "support/worker.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t sample_size = 4096;
constexpr std::size_t largest_report = std::size_t{1} << 26U;

std::string start_of(const Path& path) {
  std::string start;
  Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read_some(start);
  return start;
}

bool looks_like_text(std::string_view sample) {
  return std::ranges::none_of(sample, [](unsigned char c) {
    return c < '\a' || (c > '\r' && c < ' ' && c != '\x1a' && c != '\x1b');
  });
}

bool is_report(InputStream& input) {
  if (!trim(input.peek(sample_size)).starts_with('{')) return false;
  const std::string_view text = input.peek(largest_report);
  return contains(text, "\"schema\"") &&
         (contains(text, "\"results\"") || contains(text.substr(0, 20), "\"schema\""));
}

FileKind kind_by_magic(std::string_view start, const Path& name) {
  const auto begins = [&](std::string_view magic) {
    return start.size() >= 4 && start.starts_with(magic.substr(0, start.size()));
  };
  if (begins(wire::magic)) return FileKind::recording;
  if (begins(npy_magic) || name.extension() == ".npy") return FileKind::npy;
  if (begins("PK\3\4") || begins("PK\5\6") || name.extension() == ".npz") return FileKind::npz;
  const bool has_length = start.size() > 9 && start.substr(4, 4) == std::string_view("\0\0\0\0", 4);
  if ((has_length && contains(Strings{"{\"", "{}", "{\n", "{ "}, start.substr(8, 2))) ||
      name.extension() == ".safetensors")
    return FileKind::safetensors;
  return FileKind::binary;
}

// Empty for a file that lastbit reads itself. torch.save writes a zip that opens with a pickle, or wrote a
// bare one.
std::string library_for(std::string_view start) {
  if (start.starts_with("\x89HDF\r\n")) return "hdf5";
  if (start.starts_with("CDF\1") || start.starts_with("CDF\2") || start.starts_with("CDF\5")) return "netcdf";
  const bool is_pickle = start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  return is_pickle || (start.starts_with("PK\3\4") && contains(start.substr(0, 512), "/data.pkl")) ? "torch"
                                                                                                   : "";
}

}  // namespace

Path DataFile::converted() const try {
  if (conversion_) return conversion_->path() / "arrays";
  auto folder = std::make_shared<ScratchFolder>();
  answer_of_worker({[](const Strings& question) { return join(ask_python(question), ""); },
                    Strings{"convert", library_for(start_of(path)), path, folder->path() / "arrays"}},
                   {}, nearest_python());
  conversion_ = folder;
  return converted();
} catch (const Unavailable& error) {
  throw InputError(error.what());
}

template <class Read>
void DataFile::spool(Read read) {
  auto scratch = std::make_shared<ScratchFolder>();
  const Path copy = scratch->path() / Path(name).filename();
  const Descriptor file(open(copy.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  for (std::string piece; read(piece); piece.clear()) {
    if (!file.write_all(piece)) throw InputError("there is no room for a copy of '{}'; set TMPDIR", name);
  }
  path = copy;
  scratch_ = std::move(scratch);
}

bool DataFile::unpack_unless_text() try {
  Archive archive(path, Archive::Kind::stream);
  if (!archive.is_compressed() || !archive.next()) return false;
  std::string block(std::size_t{1} << 18U, '\0');
  std::size_t count = archive.read(block.data(), sample_size);
  if (looks_like_text(as_utf8({block.data(), count}))) return true;
  spool([&](std::string& piece) {
    piece.assign(block, 0, count);
    count = archive.read(block.data(), block.size());
    return !piece.empty();
  });
  return false;
} catch (const InputError& error) {
  throw InputError(name + ": " + error.what());
}

DataFile::DataFile(const Path& given, bool has_type) : name(given), path(given) {
  require_readable(path);
  if (!std::filesystem::is_regular_file(path)) {
    const Descriptor source(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    spool([&](std::string& piece) { return source.read_some(piece); });
  }
  // A raw array may start with any bytes, so only its name can say that it is compressed.
  const bool has_packed_name = contains(Strings{".gz", ".bz2", ".xz", ".zst"}, given.extension().string());
  const Path plain_name = has_packed_name ? given.stem() : given;
  const bool is_packed_text = (!has_type || has_packed_name) && unpack_unless_text();

  const std::string start = start_of(path);
  kind = has_type || library_for(start).empty() ? kind_by_magic(start, plain_name) : FileKind::foreign;
  if (kind != FileKind::binary) return;
  if (has_type && contains(Strings{".bin", ".raw"}, plain_name.extension().string())) return;
  if (!is_packed_text && !looks_like_text(as_utf8(start.substr(0, sample_size)))) return;
  InputStream input(path);
  const std::string_view sample = input.peek(sample_size);
  const bool is_plain =
      std::ranges::count_if(sample, [](unsigned char c) { return c > '~'; }) * 4 <= std::ssize(sample);
  const bool is_named_so = contains(Strings{".txt", ".log", ".csv", ".tsv"}, plain_name.extension().string());
  if (!looks_like_text(sample) || (has_type && !is_named_so && !(is_plain && contains(sample, "\n")))) return;
  kind = is_report(input) ? FileKind::report : FileKind::text;
}

std::string DataFile::kind_text() const {
  static constexpr std::array texts{"a recording",        "a report", "a .npy array",     "an .npz archive",
                                    "a safetensors file", "text",     "a file of arrays", "binary data"};
  return texts.at(static_cast<unsigned>(kind));
}

}  // namespace lastbit::drift
