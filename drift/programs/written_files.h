// Finds the files that a run writes, by looking before it and after it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "support/process.h"

namespace lastbit::drift {

struct FileState {
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  std::int64_t changed = 0;  // In nanoseconds.

  bool operator==(const FileState&) const = default;
};

// Nothing unless it is a plain file.
std::optional<FileState> state_of(const Path& file);

struct Files {
  std::map<std::string, FileState>
      states;               // By names that are absolute, or relative to the command's folder.
  bool is_complete = true;  // Not if a folder holds too many.
  std::int64_t seen = 0;    // When. Any later write changes a state.

  // Whether a file in this state was written after these were seen.
  [[nodiscard]] bool was_written_since(const std::string& name, const FileState& state) const;
};

// A file, or all those under a folder.
Files files_named(const Command& command, const std::string& name);

// Those that a command is likely to write: under its folder, and at the paths that its words, the scripts
// among them, or `printed` name. Hidden folders, caches and Python environments are left out.
Files files_around(const Command& command, std::string_view printed = {});

}  // namespace lastbit::drift
