// The environment variables through which lastbit instructs the recorder inside another program.
#pragma once

namespace lastbit::drift::settings {

inline constexpr const char* file = "LASTBIT_RECORDER_FILE";
// A folder with the hash kernel for each architecture, as sm_90.cubin.
inline constexpr const char* cubins = "LASTBIT_RECORDER_CUBINS";
// Names of the CUPTI library to try, between colons.
inline constexpr const char* cupti = "LASTBIT_RECORDER_CUPTI";
// "BYTE FIRST LAST": the allocations with those ids start as that byte, and the rest as zeros.
inline constexpr const char* fill = "LASTBIT_RECORDER_FILL";
// Pairs of numbers: the checksum of a kernel's symbol, and how many of its launches come before the one to
// replay.
inline constexpr const char* replay = "LASTBIT_RECORDER_REPLAY";

}  // namespace lastbit::drift::settings
