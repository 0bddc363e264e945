// A signal can arrive in any loop or system call, so the handler does the work itself. All that it calls must
// be safe there: no allocation, no locks and no exceptions.
#include "support/interrupts.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <random>
#include <span>

#include "support/files.h"

namespace lastbit {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
constexpr int grace_ms = 2000;
constexpr int tick_ms = 5;

std::atomic<int> noted_signal = 0;
std::atomic<int> open_scopes = 0;

Descriptor open_folder(int parent, const char* name) {
  return Descriptor(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

template <class Visit>
void for_each_name(const Descriptor& folder, Visit visit) {
  alignas(dirent64) std::array<char, 2048> block;
  for (ssize_t size = 0; (size = getdents64(folder.get(), block.data(), block.size())) > 0;) {
    for (const char* at = block.data(); at < block.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(at);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") visit(entry->d_name);
      at += entry->d_reclen;
    }
  }
}

void remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || errno != EISDIR) return;
  fchmodat(parent, name, 0700, 0);
  const Descriptor folder = open_folder(parent, name);
  for_each_name(folder, [&](const char* inner) { remove_tree(folder.get(), inner); });
  unlinkat(parent, name, AT_REMOVEDIR);
}

// A compiler that got Ctrl-C when we did may still be making its last file.
void remove_scratch_root() {
  for (int attempt = 0; attempt < 20 && access(scratch_root.c_str(), F_OK) == 0; ++attempt) {
    poll(nullptr, 0, attempt * tick_ms);
    remove_tree(AT_FDCWD, scratch_root.c_str());
  }
}

Descriptor folder_of_process(pid_t process) {
  std::array<char, 32> path{"/proc/"};
  std::to_chars(&path[6], &path.back(), process);
  return open_folder(AT_FDCWD, path.data());
}

std::string_view start_of(const Descriptor& folder, const char* name, std::span<char> room) {
  const Descriptor file(openat(folder.get(), name, O_RDONLY | O_CLOEXEC));
  return {room.data(),
          static_cast<std::size_t>(std::max<ssize_t>(read(file.get(), room.data(), room.size()), 0))};
}

bool is_running(pid_t process) {
  std::array<char, 128> room;
  const std::string_view status = start_of(folder_of_process(process), "stat", room);
  return !status.empty() && !status.substr(status.rfind(')') + 1).starts_with(" Z");
}

class Descendants {
 public:
  // Each is suspended before its children are listed, so that none can start another unseen.
  void suspend_below(pid_t process) {
    const Descriptor threads = open_folder(folder_of_process(process).get(), "task");
    for_each_name(threads, [&](const char* thread) {
      std::array<char, 4096> room;
      const std::string_view list = start_of(open_folder(threads.get(), thread), "children", room);
      for (std::size_t at = 0, end = 0; (end = list.find(' ', at)) != std::string_view::npos; at = end + 1) {
        pid_t child = 0;
        std::from_chars(&list[at], &list[end], child);
        if (child > 0) suspend(child);
      }
    });
  }

  void suspend(pid_t process) {
    if (count_ == processes_.size()) return;
    processes_[count_++] = process;
    kill(process, SIGSTOP);
    suspend_below(process);
  }

  void send(int signal) const {
    for (const pid_t process : all()) kill(process, signal);
  }

  void wait_for_end() const {
    for (int waited = 0; waited < grace_ms && std::ranges::any_of(all(), is_running); waited += tick_ms)
      poll(nullptr, 0, tick_ms);
  }

  [[nodiscard]] std::span<const pid_t> all() const { return {processes_.data(), count_}; }

 private:
  std::array<pid_t, 4096> processes_{};
  std::size_t count_ = 0;
};

// They get the signal, and a moment to remove their own files, before they are killed.
void stop_descendants(int signal, bool they_have_it) {
  Descendants asked;
  asked.suspend_below(getpid());
  if (!they_have_it) asked.send(signal);
  asked.send(SIGCONT);
  asked.wait_for_end();

  Descendants left;
  for (const pid_t process : asked.all()) {
    if (is_running(process)) left.suspend(process);
  }
  left.suspend_below(getpid());
  left.send(SIGKILL);
  left.wait_for_end();
}

void end_by(int signal) {
  remove_scratch_root();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  const int outer_error = errno;
  if (int none = 0; noted_signal.compare_exchange_strong(none, signal)) {
    // A terminal sends Ctrl-C to its whole process group.
    stop_descendants(signal == SIGPIPE ? SIGTERM : signal, signal == SIGINT && origin->si_code == SI_KERNEL);
    if (open_scopes == 0) end_by(signal);
  }
  errno = outer_error;
}

}  // namespace

CleanExit::CleanExit() {
  const std::string chosen = environment_variable("TMPDIR");
  std::random_device random;
  scratch_root = std::filesystem::absolute(chosen.empty() ? "/tmp" : chosen) /
                 fmt::format("lastbit-{:08x}{:08x}", random(), random());

  struct sigaction handling{};
  handling.sa_sigaction = on_signal;
  handling.sa_flags = SA_RESTART | SA_SIGINFO;
  sigfillset(&handling.sa_mask);
  for (const int signal : ending_signals) {
    struct sigaction previous{};
    sigaction(signal, nullptr, &previous);
    if (previous.sa_handler != SIG_IGN) sigaction(signal, &handling, nullptr);  // As under nohup.
  }
}

CleanExit::~CleanExit() {
  const HeldSignals held;
  // Another thread may have taken a signal, and the status must say so.
  if (is_interrupted()) end_by(noted_signal);
  remove_scratch_root();

  scratch_root.clear();
}

InterruptScope::InterruptScope() { ++open_scopes; }

InterruptScope::~InterruptScope() {
  if (--open_scopes == 0 && is_interrupted()) end_by(noted_signal);
}

bool go_on_after_ctrl_c() {
  int wanted = SIGINT;
  return noted_signal.compare_exchange_strong(wanted, 0);
}

bool is_interrupted() { return noted_signal != 0; }

void stop_if_interrupted() {
  if (is_interrupted()) throw Interrupted();
}

}  // namespace lastbit
