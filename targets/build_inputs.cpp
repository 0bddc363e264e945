#include "targets/build_inputs.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "support/hash.h"
#include "targets/compiler.h"

namespace lastbit {
namespace {

// Compilers and their libraries are larger, and are replaced rather than edited.
constexpr off_t largest_hashed_file = 256 * off_t{1024};

// Each run names its temporary files anew, and Clang notes its folder for debuggers.
bool varies_by_run(const std::string& word, const Path& scratch) {
  return contains(word, scratch.string()) || contains(word, "tmpxft_") || word.starts_with("-cuid=") ||
         contains(word, "-compilation-dir=");
}

Strings library_stamps(const Strings& command) {
  Strings stamps;
  for (const std::string& library : command) {
    if (!library.starts_with("-l")) continue;
    for (const std::string& folder : command) {
      if (!folder.starts_with("-L")) continue;
      const std::string stem = fmt::format("{}/lib{}", folder.substr(2), library.substr(2));
      append(stamps, {stamp_of(stem + ".so"), stamp_of(stem + ".a")});
    }
  }
  return stamps;
}

class PlanReader {
 public:
  explicit PlanReader(Path scratch) : scratch_(std::move(scratch)) {}

  // GCC and Clang indent a command. nvcc marks its commands, and the variables that they use, with "#$".
  void read(const std::string& line) {
    if (!line.starts_with(' ') && !line.starts_with("#$ ")) return;
    const std::string text(trim(line.substr(line.find(' '))));
    if (const std::size_t end = text.find_first_of("= \"/"); end != std::string::npos && text[end] == '=') {
      variables_[text.substr(0, end)] = text.substr(end + 1);
      return;
    }
    Strings command;
    for (const std::string& word : split_words(text)) {
      if (!varies_by_run(word, scratch_)) {
        command.push_back(word);
      } else if (word.starts_with('@')) {
        command.emplace_back("@");
      }
    }
    if (command.empty()) return;
    append(parts_, {join_words(command), program_stamp(command.front())});
    append(parts_, joined(stamps_in(command), library_stamps(command)));
    commands_.push_back(command);
  }

  [[nodiscard]] DriverPlan plan() const { return {commands_, hash_of_all(parts_)}; }

 private:
  std::string program_stamp(std::string program) {
    for (const auto& [name, value] : variables_)
      program = replaced(program, fmt::format("${}/", name), fmt::format("{}/", value));
    if (contains(program, "/")) return stamp_of(program);
    for (const std::string& folder : split(variables_["PATH"], ':')) {
      if (std::string stamp = stamp_of(Path(folder) / program); !stamp.empty()) return stamp;
    }
    return "";
  }

  Path scratch_;
  std::map<std::string, std::string> variables_{{"PATH", environment_variable("PATH")}};
  std::vector<Strings> commands_;
  Strings parts_;
};

}  // namespace

std::string stamp_of(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || access(file.c_str(), R_OK) != 0)
    return "";
  if (status.st_size <= largest_hashed_file) return hash_of(read_file(file));
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

Strings stamps_in(const Strings& words) {
  Strings stamps;
  for (const std::string& word : words) {
    Strings names{word};
    append_each_once(names, split(replaced(replaced(word, "=", ","), "@", ","), ','));
    for (const std::string& name : names) stamps.push_back(stamp_of(name));
  }
  return stamps;
}

DriverPlan DriverPlans::of(const Strings& words) {
  return known_.get(words, [&] {
    const ScratchFolder scratch;
    PlanReader reader(scratch.path());
    for (const std::string& line : lines_of(run_driver(words, "", scratch.path()).errors)) reader.read(line);
    return reader.plan();
  });
}

bool assembler_reads_files(const std::string& preprocessed) {
  return std::ranges::any_of(Strings{".incbin", ".include \\\"", ".include\\\""},
                             [&](const std::string& directive) { return contains(preprocessed, directive); });
}

}  // namespace lastbit
