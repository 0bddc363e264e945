#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/errors.h"

namespace lastbit {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void refuse(std::string_view verb, const Path& path, int error) {
  throw InputError(
      fmt::format("cannot {} '{}': {}", verb, path.string(), std::generic_category().message(error)));
}

}  // namespace

Path beside_us(const std::string& name) { return fs::canonical("/proc/self/exe").parent_path() / name; }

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

std::string read_file(const Path& path) {
  require_readable(path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) refuse("read", path, errno);
  std::string contents;
  do {
    errno = 0;
  } while (file.read_some(contents));
  if (errno != 0) refuse("read", path, errno);
  return contents;
}

void require_writable(const Path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse("write", path, EISDIR);
  const Path needed = fs::exists(path, ignored) ? path : fs::absolute(path).parent_path() / ".";
  if (access(needed.c_str(), W_OK) != 0) refuse("write", path, errno);
}

void write_file(const Path& path, std::string_view contents) {
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (exists && !fs::is_regular_file(path)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.get() < 0 || !file.write_all(contents)) refuse("write", path, errno);
    return;
  }
  static std::atomic<unsigned> serial;
  const Path final = exists ? fs::canonical(path) : path;
  const Path draft = final.parent_path() / fmt::format(".lastbit-{}-{}.tmp", getpid(), serial++);
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0 || !file.write_all(contents) || rename(draft.c_str(), final.c_str()) != 0) {
    const int cause = errno;
    fs::remove(draft, error);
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
  std::string name = parent / "lastbit-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Unavailable(fmt::format("cannot make a scratch folder in '{}': {}; set TMPDIR to a writable folder",
                                  parent.string(), std::generic_category().message(errno)));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace lastbit
