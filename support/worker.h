// Runs code that may crash or hang in a forked process, and watches it. The caller must have no other
// threads and must not have started CUDA, as neither survives a fork.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/process.h"

namespace lastbit {

// Signs of life, in memory that the worker and its watcher share. Any thread may touch it.
struct Heartbeat {
  std::atomic<std::uint64_t> done = 0;
  std::atomic<std::uint64_t> total = 0;
  std::atomic<std::uint64_t> beats = 0;
  // True while the user's code may be running. At other times the worker gets ten minutes a step.
  std::atomic<bool> timed = false;

  void start(std::uint64_t work) {
    done = 0;
    total = work;
    ++beats;
  }
  void advance(std::uint64_t work) {
    done += work;
    ++beats;
  }
};

struct WorkerLink {
  Heartbeat& heartbeat;
  std::function<void(std::string_view)> send;
};

struct WorkerWatch {
  Seconds patience{10};  // The longest silence of a timed heartbeat.
  std::function<void(std::string_view)> on_message;
  std::function<void(const Heartbeat&)> on_tick;
};

struct WorkerEnd {
  enum class Kind : std::uint8_t { finished, crashed, hung };
  Kind kind = Kind::finished;
  std::string detail;      // How it crashed, with the last line that it printed.
  std::uint64_t done = 0;  // The heartbeat's last reading.
};

// An InputError or Unavailable that leaves `body` is thrown again here. What the worker prints stays out of
// this process's output.
WorkerEnd run_in_worker(const std::function<void(WorkerLink&)>& body, const WorkerWatch& watch);

// Starts `count` workers at once, and watches each in turn. One that sends much waits for its turn.
std::vector<WorkerEnd> run_in_workers(std::size_t count,
                                      const std::function<void(WorkerLink&, std::size_t)>& body,
                                      const WorkerWatch& watch);

}  // namespace lastbit
