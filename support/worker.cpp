#include "support/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <future>
#include <memory>
#include <optional>

#include <fmt/core.h>
#include <fstream>
#include <iostream>
#include "support/cache.h"
#include "support/errors.h"
#include "support/interrupts.h"

namespace lastbit {
namespace {

using Clock = std::chrono::steady_clock;
constexpr Seconds untimed_patience{600};
// A worker's standard input is a file in memory: its heartbeat, and then what it is to do.
constexpr int frames_descriptor = 3;

bool is_own_worker = false;

enum class Tag : std::uint8_t { message, finished, input_error, unavailable, fault, internal_error };

struct Frame {
  Tag tag;
  std::string text;
};

void send_frame(const Descriptor& pipe, Tag tag, std::string_view text) {
  const std::uint64_t size = text.size();
  std::string bytes(1 + sizeof size, static_cast<char>(tag));
  std::memcpy(&bytes[1], &size, sizeof size);
  if (!pipe.write_all(bytes.append(text))) _exit(1);
}

std::optional<Frame> take_frame(std::string& bytes) {
  std::uint64_t size = 0;
  constexpr std::size_t header = 1 + sizeof size;
  if (bytes.size() < header) return std::nullopt;
  std::memcpy(&size, &bytes[1], sizeof size);
  if (bytes.size() - header < size) return std::nullopt;
  Frame frame{static_cast<Tag>(bytes[0]), bytes.substr(header, size)};
  bytes.erase(0, header + size);
  return frame;
}

using SharedHeartbeat = std::unique_ptr<Heartbeat, void (*)(Heartbeat*)>;

SharedHeartbeat heartbeat_in(int file) {
  void* page = mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (page == MAP_FAILED) throw Unavailable("cannot map memory to share with a worker process");
  return {static_cast<Heartbeat*>(page), [](Heartbeat* own) { munmap(own, sizeof(Heartbeat)); }};
}

Portable<void(WorkerLink&)> take_work() {
  std::cin.ignore(sizeof(Heartbeat));
  Portable<void(WorkerLink&)> body;
  cereal::BinaryInputArchive{std::cin}(scratch_root, body);
  std::ignore = ftruncate(STDIN_FILENO, sizeof(Heartbeat));
  dup2(STDOUT_FILENO, STDIN_FILENO);
  return body;
}

[[noreturn]] void be_worker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "lastbit");
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const Descriptor frames(frames_descriptor);
  fcntl(frames.get(), F_SETFD, FD_CLOEXEC);
  try {
    const SharedHeartbeat heartbeat = heartbeat_in(STDIN_FILENO);
    WorkerLink link{*heartbeat, [&](std::string_view text) { send_frame(frames, Tag::message, text); }};
    const Portable<void(WorkerLink&)> body = take_work();
    // A subject that calls exit() must not take a GPU down under the threads that use it.
    static_cast<void>(on_exit([](int status, void*) { _exit(status); }, nullptr));
    body(link);
    send_frame(frames, Tag::finished, "");
  } catch (const InputError& error) {
    send_frame(frames, Tag::input_error, error.what());
  } catch (const Unavailable& error) {
    send_frame(frames, Tag::unavailable, error.what());
  } catch (const Raised& error) {
    send_frame(frames, Tag::fault, std::string("raised ") + error.what());
  } catch (const DeviceFault& error) {
    send_frame(frames, Tag::fault, error.what());
  } catch (const std::exception& error) {
    send_frame(frames, Tag::internal_error, error.what());
  } catch (...) {
    std::abort();
  }
  _exit(0);
}

[[noreturn]] void do_work_in(const char* file) {
  std::ifstream stream(file, std::ios::binary);
  Portable<void()> body;
  cereal::BinaryInputArchive{stream}(body);
  try {
    body();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

Path worker_program() {
  return is_own_worker && own_program.empty() ? "/proc/self/exe" : helper_path("lastbit");
}

// Kills and reaps the worker however the watch ends.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { reap(); }

  int reap() {
    int status = 0;
    if (id_ > 0) {
      kill(id_, SIGKILL);
      waitpid(std::exchange(id_, 0), &status, 0);
    }
    return status;
  }

 private:
  pid_t id_;
};

std::string with_last_line(const std::string& detail, const std::string& printed) {
  const Strings lines = lines_of(trim(printed));
  return lines.empty() ? detail
                       : detail + " after printing: " + std::string(trim(lines.back())).substr(0, 300);
}

WorkerEnd watch_worker(Child& child, const Heartbeat& heartbeat, const Pipe& frames, const Pipe& errors,
                       const WorkerWatch& watch) {
  std::array<pollfd, 2> watched{{{frames.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}}};
  std::string received;
  std::string printed;
  std::uint64_t beats = 0;
  // Silence is summed tick by tick, so that time spent suspended (Ctrl-Z) is not taken for a hang.
  Seconds silence{0};
  for (auto last_tick = Clock::now();;) {
    poll(watched.data(), watched.size(), 50);
    if (watched[1].revents != 0 && !errors.reader.read_some(printed)) watched[1].fd = -1;
    if (printed.size() > 8192) printed.erase(0, printed.size() - 4096);
    if (watched[0].revents != 0 && !frames.reader.read_some(received)) {
      return {WorkerEnd::Kind::crashed, with_last_line(describe_status(child.reap()), printed),
              heartbeat.done};
    }
    while (const std::optional<Frame> frame = take_frame(received)) {
      switch (frame->tag) {
        case Tag::message: watch.on_message(frame->text); break;
        case Tag::finished: return {WorkerEnd::Kind::finished, "", heartbeat.done};
        case Tag::fault: return {WorkerEnd::Kind::crashed, frame->text, heartbeat.done};
        case Tag::input_error: throw InputError(frame->text);
        case Tag::unavailable: throw Unavailable(frame->text);
        case Tag::internal_error: throw std::runtime_error(frame->text);
      }
    }
    const auto now = Clock::now();
    silence += std::min<Seconds>(now - std::exchange(last_tick, now), Seconds(0.5));
    if (const std::uint64_t latest = heartbeat.beats; std::exchange(beats, latest) != latest) silence = {};
    if (silence > (heartbeat.timed > 0 ? watch.patience : std::max(watch.patience, untimed_patience))) {
      return {WorkerEnd::Kind::hung, "", heartbeat.done};
    }
    if (watch.on_tick) watch.on_tick(heartbeat);
  }
}

// A thread stands for the worker. It cannot be killed, so whatever ends the watch has to wait for it.
WorkerEnd run_in_caller(const Portable<void(WorkerLink&)>& body, const WorkerWatch& watch) {
  Heartbeat heartbeat;
  std::mutex watching;
  WorkerLink link{heartbeat, [&](std::string_view text) {
                    const std::scoped_lock lock(watching);
                    watch.on_message(text);
                  }};
  std::future<void> running = std::async(std::launch::async, [&] { body(link); });
  while (running.wait_for(Seconds(0.05)) != std::future_status::ready) {
    const std::scoped_lock lock(watching);
    if (watch.on_tick) watch.on_tick(heartbeat);
  }
  try {
    running.get();
  } catch (const DeviceFault& error) {
    return {WorkerEnd::Kind::crashed, error.what(), heartbeat.done};
  }
  return {WorkerEnd::Kind::finished, "", heartbeat.done};
}

}  // namespace

WorkerEnd run_in_worker(const Portable<void(WorkerLink&)>& body, const WorkerWatch& watch) {
  if (watch.python == PythonUse::in_caller) return run_in_caller(body, watch);
  Command command = watch.python == PythonUse::in_worker
                        ? python_worker()
                        : Command{{worker_program(), std::string(worker_word)}};
  // The cache may be a scratch folder, which the process that outlives the other must own.
  command.environment.push_back("LASTBIT_CACHE=" + cache_folder().string());
  // A worker that is killed cannot remove its files, so they lie in a folder of ours.
  const auto scratch = scratch_root.empty() ? std::make_unique<ScratchFolder>() : nullptr;
  const Descriptor request = file_holding(std::string(sizeof(Heartbeat), '\0'));
  {
    std::ofstream stream(fmt::format("/proc/self/fd/{}", request.get()), std::ios::app | std::ios::binary);
    cereal::BinaryOutputArchive{stream}(scratch ? scratch->path().string() : scratch_root, body);
  }
  const SharedHeartbeat heartbeat = heartbeat_in(request.get());
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  Pipe frames;
  Pipe errors;
  Child child(spawn(command, {request.get(), nowhere.get(), errors.writer.get(), frames.writer.get()}));
  frames.writer.close();
  errors.writer.close();
  return watch_worker(child, *heartbeat, frames, errors, watch);
}

std::string answer_of_worker(const Portable<std::string()>& question, Seconds patience, PythonUse python) {
  std::string answer;
  const WorkerEnd end = run_in_worker(
      {[](const Portable<std::string()>& ask, WorkerLink& link) { link.send(ask()); }, question},
      {patience, [&](std::string_view text) { answer = text; }, nullptr, python});
  if (end.kind != WorkerEnd::Kind::finished)
    throw Unavailable("the worker process " + (end.detail.empty() ? "stopped answering" : end.detail));
  return answer;
}

Strings command_for(const Portable<void()>& body, const Path& file) {
  std::ofstream stream(file, std::ios::binary);
  cereal::BinaryOutputArchive{stream}(body);
  return {std::filesystem::canonical(worker_program()), std::string(worker_word), file};
}

void serve_if_worker(int argc, char** argv) {
  is_own_worker = true;
  if (argc == 2 && argv[1] == worker_word) be_worker();
  if (argc == 3 && argv[1] == worker_word) do_work_in(argv[2]);
}

}  // namespace lastbit
