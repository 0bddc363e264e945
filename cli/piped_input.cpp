#include "cli/console.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

namespace lastbit::cli {

void take_redirected_input(api::Repeat& request) {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0) return;
  if (S_ISREG(status.st_mode)) request.input = read_file("/dev/stdin");
  if (!S_ISFIFO(status.st_mode)) return;

  // What waits in a pipe is copied and left there, since it may be meant for whatever runs after us.
  constexpr int patience_ms = 100;
  pollfd ended{STDIN_FILENO, 0, 0};
  poll(&ended, 1, patience_ms);
  Pipe copy;
  const ssize_t count = tee(STDIN_FILENO, copy.writer.get(), SSIZE_MAX, SPLICE_F_NONBLOCK);
  copy.writer.close();
  while (copy.reader.read_some(request.input)) {
  }
  int waiting = 0;
  ioctl(STDIN_FILENO, FIONREAD, &waiting);
  request.is_input_partial = waiting > 0 && ((ended.revents & POLLHUP) == 0 || count != waiting);
}

}  // namespace lastbit::cli
