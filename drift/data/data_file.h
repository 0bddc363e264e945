// Finds out what kind of file the user has.
#pragma once

#include <memory>

#include "support/files.h"

namespace lastbit::drift {

enum class FileKind : std::uint8_t { recording, report, npy, npz, safetensors, text, foreign, binary };

// A pipe, or a compressed file that is not text, is first copied to a scratch folder.
class DataFile {
 public:
  // With a type from the user, what only looks like text is a raw array. Throws InputError.
  DataFile(const Path& path, bool has_type);

  std::string name;  // As the user knows it.
  Path path;
  FileKind kind = FileKind::binary;

  // "a recording", "a .npy array"
  [[nodiscard]] std::string kind_text() const;
  // Of a foreign file, which is PyTorch's, HDF5 or netCDF: its arrays as safetensors, by way of Python and
  // those libraries. Throws InputError.
  [[nodiscard]] Path converted() const;

 private:
  template <class Read>
  void spool(Read read);
  bool unpack_unless_text();  // True for compressed text.

  std::shared_ptr<ScratchFolder> scratch_;
  mutable std::shared_ptr<ScratchFolder> conversion_;
};

}  // namespace lastbit::drift
