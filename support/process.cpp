#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "support/errors.h"
#include "support/interrupts.h"

namespace lastbit {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_with(const Strings& overrides) {
  Strings entries = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](const std::string& own) { return own.starts_with(name); })) {
      entries.emplace_back(text);
    }
  }
  return entries;
}

// Children stay in our process group, so that Ctrl-C reaches them. Killing one therefore means walking down.
void kill_with_descendants(pid_t process) {
  kill(process, SIGSTOP);
  std::error_code ignored;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process), ignored)) {
    const Descriptor list(open((task.path() / "children").c_str(), O_RDONLY | O_CLOEXEC));
    std::string children;
    list.read_some(children);
    for (const std::string& child : split_words(children)) kill_with_descendants(std::stoi(child));
  }
  kill(process, SIGKILL);
}

}  // namespace

Descriptor file_holding(std::string_view bytes) {
  Descriptor file(memfd_create("input", MFD_CLOEXEC));
  if (!file.write_all(bytes)) throw Unavailable("cannot hold a child process's input in memory");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

pid_t spawn(const Command& command, const std::vector<int>& descriptors) {
  Strings words = command.words;
  Strings environment = environment_with(command.environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const int descriptor : descriptors)
    posix_spawn_file_actions_adddup2(&actions, descriptor, number++);
  if (command.streams == Streams::ours_but_output)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.at(0).c_str(), &actions, nullptr, pointers_to(words).data(),
                                 pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Unavailable("cannot run '{}': {}", words[0], std::strerror(error));
  return child;
}

Finished run(const Command& command) {
  stop_if_interrupted();
  Pipe output;
  Pipe errors;
  const Descriptor input = file_holding(command.input);
  const bool is_collected = command.streams == Streams::collected;
  const pid_t child =
      spawn(command, is_collected ? std::vector{input.get(), output.writer.get(), errors.writer.get()}
                                  : std::vector<int>{});
  output.writer.close();
  errors.writer.close();

  Finished finished;
  auto deadline = Clock::now() + command.limit;
  std::array<pollfd, 2> watched{{{output.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}}};
  for (bool ended = false;;) {
    const bool open = watched[0].fd >= 0 || watched[1].fd >= 0;
    const int waiting_ms = open ? 50 : (is_collected ? 1 : 10);
    const int ready = poll(watched.data(), watched.size(), ended ? 0 : waiting_ms);
    if (watched[0].revents != 0 && !output.reader.read_some(finished.output)) watched[0].fd = -1;
    if (watched[1].revents != 0 && !errors.reader.read_some(finished.errors)) watched[1].fd = -1;
    if (ended && ready == 0) break;
    // Ctrl-C has reached the child too, and one that has our terminal gets a moment to end in its own way.
    if (is_interrupted()) deadline = std::min(deadline, Clock::now() + Seconds(is_collected ? 0 : 2));
    ended = ended || waitpid(child, &finished.status, WNOHANG) == child;
    if (Clock::now() > deadline || finished.output.size() + finished.errors.size() > output_limit) {
      finished.overran = true;
      if (!ended) {
        kill_with_descendants(child);
        waitpid(child, &finished.status, 0);
      }
      break;
    }
  }
  stop_if_interrupted();
  finished.has_read_input = lseek(input.get(), 0, SEEK_CUR) > 0;
  return finished;
}

std::string tail_of(const std::string& text) {
  constexpr std::size_t longest = std::size_t{1} << 14U;
  const std::string_view whole = trim(text);
  Strings lines = lines_of(whole.substr(whole.size() - std::min(whole.size(), longest)));
  if (lines.size() > 10) lines.erase(lines.begin(), lines.end() - 10);
  return join(lines, "\n");
}

std::string describe_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return fmt::format("was killed by SIG{} ({})", name == nullptr ? "?" : name, strsignal(WTERMSIG(status)));
}

std::optional<Path> find_program(const std::string& name) {
  const Strings folders = contains(name, "/") ? Strings{"."} : split(environment_variable("PATH"), ':');
  for (const std::string& folder : folders) {
    const Path candidate = Path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(candidate)) {
      return std::filesystem::absolute(candidate);
    }
  }
  return std::nullopt;
}

}  // namespace lastbit
