#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>

#include "support/files.h"
#include "support/process.h"

namespace lastbit::cli {
namespace {

std::string time_left(double seconds) {
  if (seconds >= 7200) return fmt::format("{:.0f} h left", seconds / 3600);
  return seconds >= 120 ? fmt::format("{:.0f} min left", seconds / 60)
                        : fmt::format("{:.0f} s left", seconds);
}

}  // namespace

std::size_t terminal_width(int descriptor) {
  if (isatty(descriptor) == 0) return 0;
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

ProgressBar::ProgressBar(const std::string& activity)
    : width_(environment_variable("TERM") == "dumb" ? 0 : terminal_width(STDERR_FILENO)) {
  if (width_ == 0) return;
  clock_ = std::jthread([this, activity, begun = started_](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, Seconds(0.5), [&] { return stop.stop_requested(); })) {
      const std::string& line = line_.empty() ? activity : line_;
      if (const auto now = Clock::now(); now - last_drawn_ > Seconds(1) && !line.empty())
        draw(fmt::format("{} ({:.0f} s so far)", line, Seconds(now - begun).count()));
    }
  });
}

void ProgressBar::draw(const std::string& line) {
  static_cast<void>(std::fputs(("\r" + line.substr(0, width_ - 1) + "\033[K").c_str(), stderr));
  drawn_ = true;
}

void ProgressBar::show(const std::string& label, double fraction) {
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  if (fraction < fraction_ - 0.5) started_ = now;  // A new stage has begun.
  fraction_ = fraction;
  if (width_ == 0 || now - last_drawn_ < Seconds(0.1)) return;
  last_drawn_ = now;
  constexpr std::size_t length = 24;
  const double elapsed = Seconds(now - started_).count();
  const std::string estimate =
      elapsed > 2 && fraction > 0 ? time_left(elapsed * (1 - fraction) / fraction) + "  " : "";
  line_ =
      fmt::format("[{:<{}}] {:3.0f}%  {}{}", std::string(static_cast<std::size_t>(fraction * length), '#'),
                  length, 100 * fraction, estimate, label);
  draw(line_);
}

void ProgressBar::clear() noexcept {
  clock_ = {};
  if (drawn_) static_cast<void>(std::fputs("\r\033[K", stderr));
  drawn_ = false;
}

}  // namespace lastbit::cli
