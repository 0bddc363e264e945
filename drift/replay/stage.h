// The memory of one recorded launch, rebuilt in this process, on which its kernel can run again and again.
#pragma once

#include <functional>
#include <map>

#include "drift/replay/gpu.h"

namespace lastbit::drift {

// The contents of some of a snapshot's buffers, by their numbers.
using Contents = std::map<std::size_t, std::string>;

class Stage {
 public:
  Stage(const Path& folder, const Path& aids);

  // Puts memory back as the launch found it.
  void restore() const;
  // Restores it but for `replaced`, and runs the function. The launch needs no configuration or parameters.
  void run(const ReplayGpu::Function& function, ReplayGpu::Launch launch = {}, const Contents& replaced = {});

  // For later runs. It is given each 32 bits that are no part of an address, or the fewer that end a
  // parameter.
  void change_arguments(
      const std::function<std::uint32_t(std::uint32_t, std::size_t parameter_size)>& change);

  // nvdisasm's text for the kernel. Throws Undecided if there is none.
  [[nodiscard]] std::string sass() const;
  [[nodiscard]] std::vector<std::uint64_t> hashes(const std::vector<std::size_t>& buffers) const;
  [[nodiscard]] Contents contents(const std::vector<std::size_t>& buffers) const;

  Snapshot snapshot;
  const std::string cubin;
  std::string arguments;  // With the addresses of this process.

 private:
  // Buffers that lie close together keep their distances, as a kernel may run from one into the next.
  struct Segment {
    std::uint64_t start;
    std::uint64_t end;
    ReplayGpu::Owned working;
    ReplayGpu::Owned original;
  };

  void lay_out();
  void upload(const Path& file, const Snapshot::Buffer& buffer);
  // Null if the address lies in no segment.
  [[nodiscard]] char* moved(std::uint64_t address) const;
  void move_pointer(char* word) const;

  ReplayGpu gpu_;
  std::vector<Segment> segments_;
};

}  // namespace lastbit::drift
