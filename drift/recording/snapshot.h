// All that is needed to run one launch again in another process. The recorder writes it to a scratch folder,
// and only the same build of lastbit reads it.
#pragma once

#include <vector>

#include "drift/recording/format.h"
#include "support/files.h"
#include "support/text.h"

namespace lastbit::drift {

struct Snapshot {
  struct Configuration {
    wire::Shape shape;
    std::array<std::uint32_t, 3> cluster;  // Zeros, unless the launch gives its size.
    std::uint32_t is_cooperative;
  };
  struct Buffer {
    std::uint64_t address;
    std::uint64_t size;
  };

  Configuration configuration{};
  std::string symbol;
  std::string bus;        // The PCI address of its GPU.
  std::string arguments;  // With their pointers.
  std::string variables;  // A line for each buffer: its name, if it is a variable of the module.
  std::vector<wire::Parameter> parameters;
  std::vector<wire::Slot> slots;        // A slot's region is its buffer.
  std::vector<Buffer> buffers;          // The contents of each are in a file named by its number.
  std::vector<std::uint64_t> pointers;  // The addresses in those buffers at which a pointer is stored.
};

// The folder for a launch, by the checksum of its symbol and how many launches of that came before.
Path snapshot_folder(const Path& root, std::uint64_t symbol, std::uint64_t earlier);

// Written last, so that a folder without it is known to be incomplete. The machine code is in "cubin".
void write_snapshot(const Path& folder, Snapshot snapshot);
bool has_snapshot(const Path& folder);
Snapshot read_snapshot(const Path& folder);

}  // namespace lastbit::drift
