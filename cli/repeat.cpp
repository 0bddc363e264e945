#include "drift/programs/repeat.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "cli/program_options.h"
#include "reports/text/results.h"

namespace lastbit::cli {
namespace {

struct Input {
  std::string bytes;
  bool is_partial = false;
};

// What waits in a pipe is copied and left there, since it may be meant for whatever runs after us.
Input waiting_input() {
  constexpr int patience_ms = 100;
  pollfd ended{STDIN_FILENO, 0, 0};
  poll(&ended, 1, patience_ms);
  Pipe copy;
  const ssize_t count = tee(STDIN_FILENO, copy.writer.get(), SSIZE_MAX, SPLICE_F_NONBLOCK);
  copy.writer.close();
  Input input;
  while (copy.reader.read_some(input.bytes)) {
  }
  int waiting = 0;
  ioctl(STDIN_FILENO, FIONREAD, &waiting);
  input.is_partial = waiting > 0 && ((ended.revents & POLLHUP) == 0 || count != waiting);
  return input;
}

// Each run needs the same input.
Input redirected_input() {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0) return {};
  if (S_ISFIFO(status.st_mode)) return waiting_input();
  return {S_ISREG(status.st_mode) ? read_file("/dev/stdin") : ""};
}

}  // namespace

Command repeat_command() {
  const auto words = std::make_shared<Strings>();
  const auto given = std::make_shared<ProgramArguments>();
  return {
      "repeat", "Run a program several times, and find the kernel that makes its output vary",
      given->arguments({{"PROGRAM", "", "After --, the program and its arguments", words.get(), true}},
                       "How many plain runs to compare. Default: 5"),
      [words, given](Session& session) {
        const Input input = redirected_input();
        drift::repeat(
            {.program = {{.words = *words, .input = input.bytes, .limit = session.timeout_or(Seconds(600))},
                         given->outputs,
                         given->data.options()},
             .runs = given->runs_or(5),
             .is_input_partial = input.is_partial,
             .progress = session.sweep_options().supervision.on_progress},
            session.report());
        session.finish(to_text);
      },
      /*uses=*/{"--timeout"}};
}

}  // namespace lastbit::cli
