#include "drift/programs/program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "drift/programs/written_files.h"
#include "support/errors.h"
#include "support/hash.h"

namespace lastbit::drift {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_found_files = 1000;
constexpr std::size_t longest_last_words = 600;
constexpr std::size_t searched_for_paths = std::size_t{1} << 16U;

// As a terminal would leave it: a progress bar is drawn again and again, as often as time allows.
std::string without_redrawn_lines(std::string_view text) {
  std::string shown;
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r') {
      shown += text[at];
      if (text[at] == '\n') line_start = shown.size();
    } else if (at + 1 < text.size() && text[at + 1] != '\n' && text[at + 1] != '\r') {
      shown.resize(line_start);
    }
  }
  return shown;
}

std::string ends_of(std::string_view text) {
  const std::size_t size = std::min(text.size(), searched_for_paths);
  return fmt::format("{} {} ", text.substr(0, size), text.substr(text.size() - size));
}

// Such as the code that a command builds on its way.
bool is_by_product(const Path& file) {
  return contains(Strings{".o", ".so", ".a", ".pyc", ".cubin", ".ptx", ".gcda", ".pid", ".lock"},
                  file.extension().string()) ||
         MappedFile(file).bytes().starts_with("\177ELF");
}

class Run {
 public:
  explicit Run(const Program& program) : program_(program), names_(program.outputs) {
    std::erase(names_, "-");
    for (const std::string& name : names_) named_before_.push_back(files_named(program.command, name));
    if (program.outputs.empty()) around_before_ = files_around(program.command);
  }

  RunOutcome finish(const Finished& finished) {
    outcome_.folder = std::make_shared<ScratchFolder>();
    outcome_.has_read_input = finished.has_read_input;
    write_file(add({Channel::output}).copy, finished.output);
    write_file(add({Channel::errors}).copy, without_redrawn_lines(finished.errors));
    for (std::size_t i = 0; i < names_.size(); ++i) keep_named(names_[i], named_before_[i]);
    if (program_.outputs.empty())
      keep_found(files_around(program_.command, ends_of(finished.output) + ends_of(finished.errors)));
    return std::move(outcome_);
  }

 private:
  Output& add(const OutputName& name) {
    const std::string copy = fmt::format("{}{}", ++copies_, Path(name.file).extension().string());
    return outcome_.outputs[name] = {outcome_.folder->path() / copy};
  }

  Output& add_copy(const OutputName& name, const Files& before) {
    Output& output = add(name);
    if (before.states.contains(name.file)) output.size_before = before.states.at(name.file).size;
    if (std::error_code error; !fs::copy_file(program_.command.folder / name.file, output.copy, error))
      throw InputError("cannot keep a copy of '{}': {}", name.file, error.message());
    return output;
  }

  // The user's files are never removed, so one that this run left alone is known by its time.
  void keep_named(const std::string& output, const Files& before) {
    const Files now = files_named(program_.command, output);
    if (now.states == before.states || now.states.empty())
      outcome_.trouble = fmt::format("did not write '{}', which --output names", output);
    for (const auto& [name, state] : now.states) {
      const bool is_stale = before.states.contains(name) && !before.was_written_since(name, state);
      add_copy({Channel::named_file, name}, before).is_stale = is_stale;
    }
  }

  void keep_found(const Files& now) {
    outcome_.may_have_more_files = !now.is_complete;
    std::uint64_t room = output_limit;
    for (const auto& [name, state] : now.states) {
      const Path file = program_.command.folder / name;
      if (!around_before_.was_written_since(name, state) || contains(program_.foreign_files, name) ||
          access(file.c_str(), R_OK) != 0 || is_by_product(file))
        continue;
      if (copies_ > most_found_files) {
        outcome_.may_have_more_files = true;
      } else if (state.size <= room) {
        add_copy({Channel::found_file, name}, around_before_);
        room -= state.size;
      } else {
        // The zero byte has it compared as bytes.
        write_file(add({Channel::found_file, name}).copy, '\0' + hash_of(MappedFile(file).bytes()));
      }
    }
  }

  const Program& program_;
  Strings names_;
  std::vector<Files> named_before_;
  Files around_before_;
  RunOutcome outcome_;
  std::size_t copies_ = 0;
};

}  // namespace

std::string OutputName::text() const {
  if (!file.empty()) return file;
  return channel == Channel::output ? "standard output" : "standard error";
}

std::string trouble_of(const Finished& finished, const Command& command) {
  if (finished.succeeded()) return "";
  if (!finished.overran) return describe_status(finished.status);
  if (finished.output.size() + finished.errors.size() >= output_limit)
    return "printed over 256 MiB, and was stopped";
  return fmt::format("ran past its --timeout of {:g} s, and was stopped as hung", command.limit.count());
}

void require_runnable(const Command& command) {
  const std::string& name = command.words.at(0);
  if (find_program(name)) return;
  std::error_code ignored;
  std::string why = contains(name, "/") ? "there is no such file" : "it is not on PATH";
  if (fs::exists(name, ignored))
    why = contains(name, "/") ? "it is not an executable file"
                              : fmt::format("it is not on PATH; try ./{}", name);
  throw InputError("cannot run '{}': {}", name, why);
}

RunOutcome run_program(const Program& program, const Strings& environment) {
  Command command = program.command;
  append(command.environment, environment);
  Run watched(program);
  const auto start = std::chrono::steady_clock::now();
  const Finished finished = run(command);
  const Seconds duration = std::chrono::steady_clock::now() - start;
  if (std::string trouble = trouble_of(finished, command); !trouble.empty()) {
    const std::string last_words = tail_of(trim(finished.errors).empty() ? finished.output : finished.errors);
    if (!last_words.empty())
      trouble += "; it last printed: " +
                 last_words.substr(last_words.size() - std::min(last_words.size(), longest_last_words));
    return {trouble};
  }
  RunOutcome outcome = watched.finish(finished);
  outcome.duration = duration;
  return outcome;
}

}  // namespace lastbit::drift
