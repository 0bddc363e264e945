#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include "support/errors.h"
#include "support/interrupts.h"

namespace lastbit {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void refuse(std::string_view verb, const Path& path, int error) {
  throw InputError("cannot {} '{}': {}", verb, path.string(), std::generic_category().message(error));
}

}  // namespace

Path helper_path(const std::string& name) {
  const Path folder = fs::canonical(own_program.empty() ? "/proc/self/exe" : own_program).parent_path();
  const Path installed = (folder / "../libexec/lastbit" / name).lexically_normal();
  return fs::exists(folder / name) || !fs::exists(installed) ? folder / name : installed;
}

MappedFile::MappedFile(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = file.get() < 0 ? -1 : lseek(file.get(), 0, SEEK_END);
  if (size < 0) refuse("read", path, errno);
  size_ = static_cast<std::size_t>(size);
  if (size_ != 0) address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address_ == MAP_FAILED) refuse("read", path, errno);
}

MappedFile::~MappedFile() {
  if (size_ != 0) munmap(address_, size_);
}

void require_readable(const Path& path) {
  if (access(path.c_str(), R_OK) != 0) refuse("read", path, errno);
  if (fs::is_directory(path)) refuse("read", path, EISDIR);
}

std::string read_file(const Path& path, std::size_t limit) {
  require_readable(path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) refuse("read", path, errno);
  std::string contents;
  do {
    if (std::max(contents.size(), static_cast<std::size_t>(status.st_size)) > limit) {
      throw InputError("cannot read '{}': it is larger than the limit of {} MiB", path.string(),
                       limit / mebibyte);
    }
    errno = 0;
  } while (file.read_some(contents));
  if (errno != 0) refuse("read", path, errno);
  return contents;
}

void require_writable(const Path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse("write", path, EISDIR);
  const bool exists = fs::exists(path, ignored);
  if (exists && access(path.c_str(), W_OK) != 0) refuse("write", path, errno);
  if (exists && !fs::is_regular_file(path, ignored)) return;
  const Path folder = (exists ? fs::canonical(path) : fs::absolute(path)).parent_path() / ".";
  if (access(folder.c_str(), W_OK) != 0) refuse("write", path, errno);
}

void write_file(const Path& path, std::string_view contents, Keeping keeping) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.get() < 0 || !file.write_all(contents)) refuse("write", path, errno);
    return;
  }
  const bool is_durable = keeping == Keeping::durable;
  std::error_code ignored;
  const Path final = exists && is_durable ? fs::canonical(path, ignored) : fs::absolute(path);
  // Machines that share a folder may share a process id too.
  const Path draft = final.parent_path() / fmt::format(".lastbit-{:08x}.tmp", std::random_device()());
  const mode_t mode = is_durable ? 0666 : 0600;
  const auto fill = [&](const Descriptor& file) {
    if (exists && is_durable) fchmod(file.get(), old.st_mode & 0777U);
    return file.get() >= 0 && file.write_all(contents) && (!is_durable || fsync(file.get()) == 0);
  };
  // A draft with no name leaves nothing behind if the process is killed. Not every file system has them.
  const Descriptor nameless(open(final.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (nameless.get() >= 0 && !fill(nameless)) refuse("write", path, errno);
  const HeldSignals held;  // No signal may come between the draft's getting a name and its losing it.
  const std::string handle = fmt::format("/proc/self/fd/{}", nameless.get());
  const bool is_drafted =
      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0 ||
      fill(Descriptor(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)));
  if (!is_drafted || rename(draft.c_str(), final.c_str()) != 0) {
    const int cause = errno;
    fs::remove(draft, ignored);
    refuse("write", path, cause);
  }
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

bool Descriptor::read_some(std::string& into) const {
  std::array<char, 65536> block;
  const ssize_t size = read(number_, block.data(), block.size());
  if (size > 0) into.append(block.data(), static_cast<std::size_t>(size));
  return size > 0 || (size < 0 && errno == EINTR);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

ScratchFolder::ScratchFolder() {
  const std::string chosen = environment_variable("TMPDIR");
  const Path parent = fs::absolute(chosen.empty() ? "/tmp" : chosen);
  const bool is_rooted = !scratch_root.empty() && (mkdir(scratch_root.c_str(), 0700) == 0 || errno == EEXIST);
  std::string name = (is_rooted ? Path(scratch_root) : parent) / "lastbit-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Unavailable("cannot make a scratch folder in '{}': {}; set TMPDIR to a writable folder",
                      parent.string(), std::generic_category().message(errno));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace lastbit
