#include "compiler_checks/program_builds.h"

#include <unistd.h>

#include "support/errors.h"
#include "support/process.h"

namespace lastbit {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_files = 20000;
constexpr std::uintmax_t most_bytes = std::uintmax_t{1} << 30U;

Strings listed_by_git(const Path& folder) {
  if (!find_program("git")) return {};
  const Finished listed = run(
      {.words = {"git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"}, .folder = folder});
  Strings names = listed.succeeded() ? split(listed.output, '\0') : Strings{};
  std::erase(names, "");
  return names;
}

bool is_source(const Path& path) {
  return contains(Strings{".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hh", ".hpp", ".f", ".f90"},
                  path.extension().string());
}

}  // namespace

ProjectCopy::ProjectCopy(Path original) : original_(std::move(original)) {
  std::uintmax_t bytes = 0;
  const auto add = [&](const Path& path) {
    const fs::file_status status = fs::symlink_status(path);
    if (fs::is_regular_file(status) && access(path.c_str(), R_OK) == 0) {
      bytes += fs::file_size(path);
    } else if (!fs::is_symlink(status) && !fs::is_directory(status)) {
      return;
    }
    files_.push_back(path.lexically_relative(original_));
    if (files_.size() > most_files || bytes > most_bytes) {
      throw InputError(
          "'{}' is copied for each build, and holds more than 20,000 files or 1 GiB; run from a smaller "
          "folder, and name sources outside it by absolute path",
          original_.string());
    }
  };
  const auto add_tree = [&](const Path& root) {
    for (auto entry = fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied);
         entry != fs::end(entry); ++entry) {
      if (entry->path().filename() == ".git" || entry->path() == scratch_.path()) {
        entry.disable_recursion_pending();
      } else {
        add(entry->path());
      }
    }
  };
  const Strings names = listed_by_git(original_);
  if (names.empty()) add_tree(original_);
  for (const std::string& name : names) {
    // Git lists a submodule as one entry.
    if (fs::is_directory(fs::symlink_status(original_ / name))) add_tree(original_ / name);
    add(original_ / name);
  }
}

Path ProjectCopy::refresh() const {
  Path root = scratch_.path() / "project";
  fs::remove_all(root);
  fs::create_directory(root);
  const auto earlier = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const Path& name : files_) {
    const Path from = original_ / name;
    const Path to = root / name;
    fs::create_directories(to.parent_path());
    std::error_code vanished;
    if (fs::is_symlink(from)) {
      const Path inside = fs::weakly_canonical(from, vanished).lexically_relative(original_);
      fs::create_symlink(*inside.begin() == ".." ? fs::weakly_canonical(from, vanished) : root / inside, to,
                         vanished);
    } else if (fs::is_directory(from)) {
      fs::create_directories(to);
    } else if (fs::copy_file(from, to, vanished)) {
      fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
      // Old build products must look older than the sources, or make would not rebuild them with the new
      // flags.
      if (!is_source(name)) fs::last_write_time(to, earlier);
    }
  }
  return root;
}

}  // namespace lastbit
