// Reading files, replacing them atomically, and owning descriptors and temporary folders.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace lastbit {

using Path = std::filesystem::path;

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

// Throws InputError naming the file and the reason. One that is larger than `limit` is refused unread.
std::string read_file(const Path& path, std::size_t limit = 2048 * mebibyte);
// Throws InputError unless read_file could open the path.
void require_readable(const Path& path);

enum class Keeping : std::uint8_t {
  durable,  // On the disk before it takes the old one's place, and with the old one's permissions.
  scratch,  // For this user alone, and a power cut may damage it.
};

// A reader sees the old contents or the new, never a part. Devices and pipes are written in place. Throws
// InputError, and then the old contents are whole.
void write_file(const Path& path, std::string_view contents, Keeping keeping = Keeping::scratch);
// Throws InputError now if write_file would fail for want of a folder or a permission.
void require_writable(const Path& path);

// The variable's value; empty if it is unset.
std::string environment_variable(const char* name);

// The program lastbit, in a process that has only loaded it as a library.
inline Path own_program;

// One of lastbit's helper programs or libraries: beside the program, or where it is installed.
Path helper_path(const std::string& name);

// A file's bytes, of which only those that are looked at get read.
class MappedFile {
 public:
  // Throws InputError naming the file and the reason.
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return number_; }
  void close();
  [[nodiscard]] bool write_all(std::string_view bytes) const;
  // Appends one read's worth. False at the end of the file or on an error.
  bool read_some(std::string& into) const;

 private:
  int number_;
};

struct Pipe {
  Pipe();
  Descriptor reader;
  Descriptor writer;
};

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace lastbit
