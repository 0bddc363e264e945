// The fuzz targets: one for each kind of input that lastbit parses. Each takes any bytes, and either returns
// or throws InputError or Unavailable. Anything else is a fault.
#pragma once

#include <array>
#include <string_view>

#include "support/files.h"

namespace lastbit::fuzz {

void expression(std::string_view text);
void options(std::string_view text);
void report(std::string_view text);
void matrix(std::string_view bytes);
void vector(std::string_view bytes);
void arrays(std::string_view bytes);
void log(std::string_view bytes);
void recording(std::string_view bytes);
void sass(std::string_view text);
void ptx(std::string_view text);
void tool_output(std::string_view text);
void object(std::string_view bytes);
void racecheck(std::string_view text);

struct Target {
  std::string_view name;  // Also that of its folder in corpus/.
  void (*run)(std::string_view);
};

inline constexpr auto targets = std::to_array<Target>({{"expression", expression},
                                                       {"options", options},
                                                       {"report", report},
                                                       {"matrix", matrix},
                                                       {"vector", vector},
                                                       {"arrays", arrays},
                                                       {"log", log},
                                                       {"recording", recording},
                                                       {"sass", sass},
                                                       {"ptx", ptx},
                                                       {"tool_output", tool_output},
                                                       {"object", object},
                                                       {"racecheck", racecheck}});

// False if the target refused the bytes.
bool accepts(void (*target)(std::string_view), std::string_view bytes);

// Throws std::logic_error unless it holds.
void require(bool holds, const char* property);

// A scratch file with these bytes, for a reader that takes a path.
Path as_file(std::string_view bytes, const char* name = "input");

}  // namespace lastbit::fuzz
