// Builds and loads files of kernels, each once for each list of flags. Any thread may use it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/memo.h"
#include "support/worker.h"
#include "targets/target.h"

namespace lastbit::sparse {

// The folder from which "sparse/kernels/dialect.h" can be included.
const Path& kernels_root();

class Modules {
 public:
  Modules(Target& target, Heartbeat& heartbeat) : target_(target), heartbeat_(heartbeat) {}

  // Builds these in parallel. From then on, given many threads, flags that one of `files` needs are built for
  // them all at once.
  void prepare(const Strings& files, const std::vector<Strings>& flag_lists);
  // A file is named as an #include would name it. Throws CompileError.
  const Kernel& kernel(const std::string& file, const Strings& flags, const std::string& name);

  const std::string& binary(const std::string& file, const Strings& flags);
  [[nodiscard]] const Strings& files() const { return companions_; }

 private:
  using Key = std::pair<std::string, Strings>;

  void build(const std::vector<Key>& keys);
  const std::string& compiled(const Key& key);

  Target& target_;
  Heartbeat& heartbeat_;
  Strings companions_;
  Memo<Key, std::string> binaries_;
  Memo<Key, std::unique_ptr<Module>> modules_;
  Memo<std::pair<Key, std::string>, Kernel> kernels_;
};

// The files that are built with the compiler's default flags alone.
inline const std::string index_kernels = "sparse/kernels/indices.h";
inline const std::string observation_kernels = "sparse/kernels/observation.h";

}  // namespace lastbit::sparse
