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
#include <list>
#include <memory>
#include <optional>

#include "support/cache.h"
#include "support/errors.h"

namespace lastbit {
namespace {

using Clock = std::chrono::steady_clock;
constexpr Seconds untimed_patience{600};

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

[[noreturn]] void be_worker(const std::function<void(WorkerLink&)>& body, Heartbeat& heartbeat,
                            const Pipe& frames, const Pipe& errors) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  dup2(nowhere.get(), STDIN_FILENO);
  dup2(nowhere.get(), STDOUT_FILENO);
  dup2(errors.writer.get(), STDERR_FILENO);
  // Subjects that call exit() must not run the destructors of the watcher's statics.
  static_cast<void>(on_exit([](int status, void*) { _exit(status); }, nullptr));

  WorkerLink link{heartbeat, [&](std::string_view text) { send_frame(frames.writer, Tag::message, text); }};
  try {
    body(link);
    send_frame(frames.writer, Tag::finished, "");
  } catch (const InputError& error) {
    send_frame(frames.writer, Tag::input_error, error.what());
  } catch (const Unavailable& error) {
    send_frame(frames.writer, Tag::unavailable, error.what());
  } catch (const DeviceFault& error) {
    send_frame(frames.writer, Tag::fault, error.what());
  } catch (const std::exception& error) {
    send_frame(frames.writer, Tag::internal_error, error.what());
  } catch (...) {
    std::abort();
  }
  _exit(0);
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
    if (silence > (heartbeat.timed ? watch.patience : std::max(watch.patience, untimed_patience))) {
      return {WorkerEnd::Kind::hung, "", heartbeat.done};
    }
    if (watch.on_tick) watch.on_tick(heartbeat);
  }
}

class Worker {
 public:
  explicit Worker(const std::function<void(WorkerLink&)>& body) : child_(start(body)) {}

  WorkerEnd watch(const WorkerWatch& how) { return watch_worker(child_, *heartbeat_, frames_, errors_, how); }

 private:
  static Heartbeat* shared_heartbeat() {
    void* page = mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw Unavailable("cannot map memory to share with a worker process");
    return new (page) Heartbeat;
  }

  pid_t start(const std::function<void(WorkerLink&)>& body) {
    cache_folder();  // If the cache is a scratch folder, the process that outlives the other must own it.
    static_cast<void>(std::fflush(nullptr));
    const pid_t id = fork();
    if (id < 0) throw Unavailable(std::string("cannot start a worker process: ") + std::strerror(errno));
    if (id == 0) {
      frames_.reader.close();  // So that a write fails, should the watcher have died before the next line.
      be_worker(body, *heartbeat_, frames_, errors_);
    }
    frames_.writer.close();
    errors_.writer.close();
    return id;
  }

  std::unique_ptr<Heartbeat, void (*)(Heartbeat*)> heartbeat_{
      shared_heartbeat(), [](Heartbeat* own) { munmap(own, sizeof(Heartbeat)); }};
  Pipe frames_;
  Pipe errors_;
  Child child_;
};

}  // namespace

WorkerEnd run_in_worker(const std::function<void(WorkerLink&)>& body, const WorkerWatch& watch) {
  return Worker(body).watch(watch);
}

std::vector<WorkerEnd> run_in_workers(std::size_t count,
                                      const std::function<void(WorkerLink&, std::size_t)>& body,
                                      const WorkerWatch& watch) {
  std::list<Worker> workers;
  for (std::size_t i = 0; i < count; ++i) workers.emplace_back([&](WorkerLink& link) { body(link, i); });
  std::vector<WorkerEnd> ends;
  for (; !workers.empty(); workers.pop_front()) ends.push_back(workers.front().watch(watch));
  return ends;
}

}  // namespace lastbit
