// The environment variables through which lastbit instructs the recorder inside another program.
#pragma once

namespace lastbit::drift::settings {

inline constexpr const char* file = "LASTBIT_RECORDER_FILE";
// A folder with the hash kernel for each architecture, as sm_90.cubin.
inline constexpr const char* cubins = "LASTBIT_RECORDER_CUBINS";
// Names of the CUPTI library to try, between colons.
inline constexpr const char* cupti = "LASTBIT_RECORDER_CUPTI";
// "BYTE FIRST LAST": the allocations with those ids start as that byte, and the rest as zeros. The id 0
// stands for shared memory.
inline constexpr const char* fill = "LASTBIT_RECORDER_FILL";
// Three numbers for each launch whose inputs are to be saved: the checksum of its kernel's symbol, how many
// launches of that come before it, and how often its graph runs before it.
inline constexpr const char* snapshots = "LASTBIT_RECORDER_SNAPSHOTS";
inline constexpr const char* snapshot_folder = "LASTBIT_RECORDER_SNAPSHOT_FOLDER";
// Pairs of numbers: the checksum of a kernel's symbol, and the key of a buffer in which it finds or stores
// pointers.
inline constexpr const char* tables = "LASTBIT_RECORDER_TABLES";

// If it is set, PyTorch's tensors are hashed only after work that can write them.
inline constexpr const char* is_light = "LASTBIT_RECORDER_LIGHT";
// "steps FIRST LAST" or "launches FIRST LAST": no other work is recorded, but for that in graphs.
inline constexpr const char* range = "LASTBIT_RECORDER_RANGE";

}  // namespace lastbit::drift::settings
