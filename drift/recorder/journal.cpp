#include "drift/recorder/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

namespace lastbit::drift::recorder {

// A process id alone may come twice in a long script.
Journal::Journal(const std::string& path)
    : file_(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)),
      process_(
          (static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) << 22U) |
          static_cast<std::uint64_t>(getpid())) {}

void Journal::add(wire::Type type, std::string_view head, std::string_view tail) {
  const std::scoped_lock lock(adding_);
  wire::add_record(pending_, type, head, tail);
}

void Journal::add_records(std::string_view records) {
  const std::scoped_lock lock(adding_);
  pending_ += records;
}

void Journal::add_blind_spot(const std::string& text) {
  const std::scoped_lock lock(adding_);
  if (blind_spots_.insert(text).second) wire::add_record(pending_, wire::Type::blind_spot, text);
}

std::uint32_t Journal::add_arguments(std::string_view bytes) {
  const std::uint64_t key = wire::checksum_of(bytes);
  const std::scoped_lock lock(adding_);
  if (const std::uint32_t* known = arguments_.find(key)) return *known;
  wire::add_record(pending_, wire::Type::arguments, wire::bytes_of(++argument_count_), bytes);
  return arguments_.keep(key, argument_count_);
}

void Journal::flush() {
  const std::scoped_lock lock(writing_);
  std::string& records = spare_;
  records.clear();
  {
    const std::scoped_lock other(adding_);
    records.swap(pending_);
  }
  if (records.empty() || is_broken_) return;
  const std::string chunk = wire::chunk_of(process_, records);
  flock(file_.get(), LOCK_EX);
  is_broken_ = !file_.write_all(chunk);
  // The recording cannot say this itself.
  if (is_broken_)
    static_cast<void>(
        std::fprintf(stderr, "lastbit: cannot write the recording: %s\n", std::strerror(errno)));
  flock(file_.get(), LOCK_UN);
}

}  // namespace lastbit::drift::recorder
