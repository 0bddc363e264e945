#include "drift/programs/native_symbols.h"

#include <fmt/core.h>

#include <map>

#include "listings/listing.h"
#include "support/process.h"

namespace lastbit::drift {
namespace {

// Line 0 stands for none, as in DWARF.
std::string frame_text(const Path& binary, const std::string& function, const std::string& place) {
  const std::string line = place.substr(0, place.find(" (discriminator"));
  const bool has_line = !line.starts_with("??") && !line.ends_with(":?") && !line.ends_with(":0");
  if (!has_line && function == "??") return "";
  return fmt::format("{} in {}{}", has_line ? line : binary.filename().string() + ":0", bare_name(function),
                     '\0');
}

}  // namespace

Strings symbols_of(const Strings& frames) {
  std::map<std::string, Strings> addresses;  // By binary.
  for (const std::string& frame : frames) {
    const std::size_t space = frame.find(' ');
    addresses[frame.substr(space + 1)].push_back(frame.substr(1, space - 1));
  }
  Strings records;
  if (addresses.empty() || !find_program("addr2line")) return records;
  for (const auto& [binary, own] : addresses) {
    // It prints each address, and then a function and a place for each level of inlining.
    const Strings lines = lines_of(
        run({.words = {"addr2line", "-a", "-f", "-i", "-e", binary}, .input = join(own, "\n") + "\n"})
            .output);
    for (std::size_t at = 0, next = 0; at + 2 < lines.size() && next < own.size(); ++next) {
      std::string record = fmt::format("@{} {}{}", own[next], binary, '\0');
      for (++at; at + 1 < lines.size() && !lines[at].starts_with("0x"); at += 2)
        record += frame_text(binary, lines[at], lines[at + 1]);
      records.push_back(record);
    }
  }
  return records;
}

}  // namespace lastbit::drift
