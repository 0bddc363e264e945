// Runs code that may crash or hang in a process of its own, and watches it. The process is started afresh, so
// the caller may have threads and a CUDA context, and any thread may start one.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "support/heartbeat.h"
#include "support/portable.h"
#include "support/python.h"

namespace lastbit {

inline constexpr std::string_view worker_word = "--as-worker";

struct WorkerLink {
  Heartbeat& heartbeat;
  std::function<void(std::string_view)> send;
};

struct WorkerWatch {
  Seconds patience{10};  // The longest silence of a timed heartbeat.
  std::function<void(std::string_view)> on_message;
  std::function<void(const Heartbeat&)> on_tick;
  PythonUse python = PythonUse::none;
};

struct WorkerEnd {
  enum class Kind : std::uint8_t { finished, crashed, hung };
  Kind kind = Kind::finished;
  std::string detail;      // How it crashed, with the last line that it printed.
  std::uint64_t done = 0;  // The heartbeat's last reading.
};

// An InputError or Unavailable that leaves `body` is thrown again here. What the worker prints stays out of
// this process's output.
WorkerEnd run_in_worker(const Portable<void(WorkerLink&)>& body, const WorkerWatch& watch);

// The same for work that gives one answer. Throws Unavailable too if the worker crashes, or takes longer than
// both ten minutes and `patience`.
std::string answer_of_worker(const Portable<std::string()>& question, Seconds patience = {},
                             PythonUse python = PythonUse::none);

// Writes the work to the file, and returns a command that does it, for a tool such as a sanitizer to run. The
// command exits with 0 if the work ends without an exception.
Strings command_for(const Portable<void()>& body, const Path& file);

// For the start of a main function: does the work and exits, if this process was started as a worker.
// Otherwise workers become copies of this program. In a program that does not call it, they are copies of
// lastbit.
void serve_if_worker(int argc, char** argv);

}  // namespace lastbit
