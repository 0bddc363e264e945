// Appends this process's records to the recording. Any thread may call it.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "drift/recorder/quick.h"
#include "drift/recording/blind_spots.h"
#include "drift/recording/format.h"
#include "support/files.h"

namespace lastbit::drift::recorder {

class Journal {
 public:
  explicit Journal(const std::string& path);

  void add(wire::Type type, std::string_view head, std::string_view tail = {});
  void add_records(std::string_view records);
  // Each text is written once.
  void add_blind_spot(const std::string& text);
  void add_blind_spot(const BlindSpot& spot) { add_blind_spot(std::string(spot.text)); }
  // Their number. Equal arguments are seldom written twice.
  std::uint32_t add_arguments(std::string_view bytes);
  void flush();

 private:
  Descriptor file_;
  std::uint64_t process_;
  SpinLock adding_;
  std::mutex writing_;
  std::string pending_;
  std::string spare_;  // The two take turns, and keep their room.
  std::set<std::string> blind_spots_;
  Recent<std::uint32_t, 14> arguments_;
  std::uint32_t argument_count_ = 0;
  bool is_broken_ = false;
};

}  // namespace lastbit::drift::recorder
