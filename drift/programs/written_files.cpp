#include "drift/programs/written_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <set>
#include <thread>

namespace lastbit::drift {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries_in_folder = 100'000;
constexpr std::size_t most_entries_elsewhere = 10'000;
constexpr std::size_t largest_script = std::size_t{1} << 18U;
// A file's time comes from a clock that may be this far behind.
constexpr std::chrono::milliseconds clock_tick{12};

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Path folder_of(const Command& command) {
  return command.folder.empty() ? fs::current_path() : command.folder;
}

bool holds_no_results(const Path& folder) {
  const std::string name = folder.filename();
  std::error_code ignored;
  return name.starts_with('.') || name.starts_with("lastbit-") || name == "__pycache__" ||
         name == "node_modules" || name == "CMakeFiles" || fs::exists(folder / "pyvenv.cfg", ignored) ||
         fs::exists(folder / "CACHEDIR.TAG", ignored);
}

// Many programs write there at once, or none does.
bool is_the_systems(const Path& path) {
  const Strings parts = split(path.string(), '/');
  std::error_code ignored;
  const bool is_top = parts.size() < 3 || parts[2].empty();
  return is_top || fs::equivalent(path, fs::temp_directory_path(ignored), ignored) ||
         (contains(Strings{"proc", "sys", "dev", "usr", "etc"}, parts[1]) && parts[2] != "shm");
}

class Search {
 public:
  Search(const Command& command, bool takes_all) : base_(folder_of(command)), takes_all_(takes_all) {}

  // Nearer files come first. False if it had to stop.
  bool add(const Path& start, std::size_t& budget) {
    add_file(start);
    for (std::deque<Path> folders{start}; !folders.empty(); folders.pop_front()) {
      std::error_code error;
      fs::directory_iterator entry(base_ / folders.front(), error);
      for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
        if (budget == 0) return false;
        --budget;
        const Path name = folders.front() / entry->path().filename();
        std::error_code ignored;
        if (!entry->is_directory(ignored)) {
          add_file(name);
        } else if (takes_all_ ? !entry->is_symlink(ignored) : is_worth_entering(entry->path())) {
          folders.push_back(name);
        }
      }
    }
    return true;
  }

  // Those outside the command's folder, or in a part of it that is left out.
  void add_paths_in(std::string text, std::size_t& budget) {
    std::ranges::replace_if(
        text, [](char c) { return c <= ' ' || contains("=<>;\"'`|,()[]", {&c, 1}); }, ' ');
    for (const std::string& word : split(text, ' ')) {
      if (!contains(word, "/") || !words_.insert(word).second) continue;
      const Path whole = (base_ / word).lexically_normal();
      const Path relative = whole.lexically_relative(base_);
      const Path name = relative.string().starts_with("..") ? whole : relative;
      if (!is_the_systems(whole) && name != ".") add(name, budget);
    }
  }

  Files finish(bool is_complete) {
    std::int64_t newest = 0;
    for (const auto& [name, state] : states_) newest = std::max(newest, state.changed);
    if (now() - newest < std::chrono::nanoseconds(clock_tick).count())
      std::this_thread::sleep_for(clock_tick);
    return {std::move(states_), is_complete, now() - std::chrono::nanoseconds(clock_tick).count()};
  }

 private:
  bool is_worth_entering(const Path& folder) {
    std::error_code ignored;
    return !holds_no_results(folder) && entered_.insert(fs::canonical(folder, ignored)).second;
  }

  void add_file(const Path& name) {
    if (const std::optional<FileState> state = state_of(base_ / name)) states_[name] = *state;
  }

  Path base_;
  bool takes_all_;
  std::map<std::string, FileState> states_;
  std::set<std::string> words_;
  std::set<Path> entered_{fs::weakly_canonical(base_)};
};

// The command's words, and the text of any small files that they name.
std::string text_of(const Command& command) {
  std::string text = join(command.words, " ");
  for (const std::string& word : split(join(command.words, " "), ' ')) {
    const Path file = folder_of(command) / word;
    const std::optional<FileState> state = state_of(file);
    if (!state || state->size == 0 || state->size > largest_script || access(file.c_str(), R_OK) != 0)
      continue;
    if (!is_the_systems(file.lexically_normal())) text += " " + read_file(file);
  }
  return text;
}

}  // namespace

std::optional<FileState> state_of(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileState{static_cast<std::uint64_t>(status.st_size), status.st_ino,
                   (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec};
}

bool Files::was_written_since(const std::string& name, const FileState& state) const {
  const auto known = states.find(name);
  return known == states.end() ? state.changed >= seen : known->second != state;
}

Files files_named(const Command& command, const std::string& name) {
  Search search(command, true);
  std::size_t budget = SIZE_MAX;
  return search.finish(search.add(name, budget));
}

Files files_around(const Command& command, std::string_view printed) {
  Search search(command, false);
  std::size_t budget = most_entries_in_folder;
  const bool is_complete = search.add({}, budget);
  budget = most_entries_elsewhere;
  search.add_paths_in(text_of(command), budget);
  search.add_paths_in(std::string(printed), budget);
  return search.finish(is_complete);
}

}  // namespace lastbit::drift
