#include "support/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <clocale>

#include "support/errors.h"

namespace lastbit {

// zlib takes gzip off, since libarchive does not check its CRC. It passes anything else through.
struct Archive::Source {
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file;
  std::string block = std::string(std::size_t{1} << 18U, '\0');

  static la_ssize_t read(archive* reader, void* self, const void** bytes) {
    auto& [file, block] = *static_cast<Source*>(self);
    *bytes = block.data();
    const int count = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()));
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error == Z_OK) return count;
    archive_set_error(reader, EIO, "%s", error == Z_ERRNO ? "it cannot be read" : "bad gzip data");
    return -1;
  }
};

Archive::Archive(const Path& path, Kind kind) : path_(path), archive_(archive_read_new(), archive_read_free) {
  archive* const reader = archive_.get();
  if (kind == Kind::zip) {
    archive_read_support_format_zip_seekable(reader);
    if (archive_read_open_filename(reader, path.c_str(), std::size_t{1} << 16U) != ARCHIVE_OK) refuse();
    return;
  }
  source_.reset(new Source{{gzopen(path.c_str(), "rbe"), gzclose}});  // NOLINT(modernize-make-shared)
  for (const auto support :
       {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
        archive_read_support_format_raw, archive_read_support_format_empty})
    support(reader);
  if (kind == Kind::tar) archive_read_support_format_tar(reader);
  if (archive_read_open(reader, source_.get(), nullptr, Source::read, nullptr) != ARCHIVE_OK) refuse();
}

std::optional<Archive::Member> Archive::next() {
  // libarchive turns names into the locale's encoding.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> outer(uselocale(utf8),
                                                                                       uselocale);
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status < ARCHIVE_WARN) refuse();
  ++passed_;
  const char* name =
      archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW ? "" : archive_entry_pathname(entry);
  return Member{name == nullptr ? "?" : name, static_cast<std::uint64_t>(archive_entry_size(entry))};
}

void Archive::seek(std::size_t number) {
  if (passed_ > number) *this = Archive(path_, Kind::zip);
  while (passed_ <= number && next()) {
  }
}

std::size_t Archive::read(char* into, std::size_t most) {
  const la_ssize_t count = passed_ == 0 ? 0 : archive_read_data(archive_.get(), into, most);
  if (count < 0) refuse();
  // What follows a tar archive's member includes the checksum of the whole.
  for (const void* rest = nullptr; count == 0 && source_ && gzeof(source_->file.get()) == 0;) {
    if (Source::read(archive_.get(), source_.get(), &rest) < 0) refuse();
  }
  return count;
}

bool Archive::is_compressed() const {
  return archive_filter_count(archive_.get()) > 1 || gzdirect(source_->file.get()) == 0;
}

void Archive::refuse() const {
  const char* reason = archive_error_string(archive_.get());
  throw InputError(std::string("it is truncated or damaged: ") +
                   (reason == nullptr ? "it does not unpack" : reason));
}

}  // namespace lastbit
