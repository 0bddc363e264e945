// The GPU of a process that replays launches. A call that fails throws DeviceFault.
#pragma once

#include <memory>
#include <span>

#include "drift/recorder/hash_job.h"
#include "drift/recording/snapshot.h"
#include "support/process.h"

namespace lastbit::drift {

class ReplayGpu {
 public:
  using Handle = void*;
  using Owned = std::shared_ptr<void>;

  static constexpr std::uint64_t page_bytes = 2 * mebibyte;

  struct Function {
    Owned module;
    Handle handle = nullptr;
  };
  struct Launch {
    Snapshot::Configuration configuration{};
    std::vector<void*> parameters;
    std::optional<std::uint8_t> shared_fill;
    bool is_one_block_at_a_time = false;
    Seconds limit{600};
  };

  // `aids` is a folder with drift/recorder/aids.cu, compiled for each architecture.
  ReplayGpu(const std::string& bus, const Path& aids);

  [[nodiscard]] static Owned allocate(std::size_t bytes);  // Zeroed.
  // At that address if it is free, and otherwise at one with the same low 32 bits: a word that is taken for a
  // pointer may be small numbers with the top half of a stale pointer behind them. Both are whole pages.
  [[nodiscard]] Owned allocate_like(std::uint64_t address, std::size_t bytes) const;
  static void upload(char* to, std::string_view bytes);
  [[nodiscard]] static std::string download(const char* from, std::size_t bytes);
  static void copy(char* to, const char* from, std::size_t bytes);

  [[nodiscard]] static Function load(const std::string& cubin, const std::string& symbol);
  // Null if the module has no such variable.
  [[nodiscard]] static char* variable(const Function& function, const std::string& name);

  // Waits for the kernel. Throws Undecided if its blocks cannot be run one at a time.
  void run(const Function& function, Launch launch) const;
  [[nodiscard]] std::vector<std::uint64_t> hashes(std::span<const hashing::Region> regions) const;

 private:
  void run_alone(const Function& function, Launch launch) const;
  void fill_shared_memory(std::uint8_t byte) const;

  int device_ = 0;
  unsigned multiprocessors_ = 0;
  unsigned most_shared_bytes_ = 0;
  Function hash_;
  Function fill_;
  Function occupy_;
  Owned state_;       // What the hash kernel writes.
  Owned occupation_;  // In the host's memory.
  Owned side_stream_;
};

}  // namespace lastbit::drift
