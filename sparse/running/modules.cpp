#include "sparse/running/modules.h"

#include <fmt/core.h>

#include "support/cache.h"
#include "support/parallel.h"

namespace lastbit {
std::span<const EmbeddedFile> sparse_sources_text();
}

namespace lastbit::sparse {

const Path& kernels_root() {
  static const Path root = unpack(sparse_sources_text());
  return root;
}

void Modules::prepare(const Strings& files, const std::vector<Strings>& flag_lists) {
  companions_ = files;
  std::vector<Key> keys{{index_kernels, {}}, {observation_kernels, {}}};
  for (const Strings& flags : flag_lists) {
    for (const std::string& file : files) keys.emplace_back(file, flags);
  }
  heartbeat_.start(keys.size());
  build(keys);
}

void Modules::build(const std::vector<Key>& keys) {
  const TimeoutScope untimed(heartbeat_, false);
  parallel_for(keys.size(), target_.threads, [&](std::uint64_t i, unsigned) { compiled(keys[i]); });
}

const std::string& Modules::compiled(const Key& key) {
  if (target_.device->info().is_model) {
    throw Unavailable(
        "a model cannot say in which order a GPU runs its threads; use --target hip on an AMD GPU, or "
        "'lastbit inspect' to find float atomics");
  }
  return binaries_.get(key, [&] {
    std::string binary =
        target_.compiler->compile({fmt::format("#include <{}>\n", key.first), key.second, {kernels_root()}});
    heartbeat_.advance(1);
    return binary;
  });
}

const std::string& Modules::binary(const std::string& file, const Strings& flags) {
  const TimeoutScope untimed(heartbeat_, false);
  return compiled({file, flags});
}

const Kernel& Modules::kernel(const std::string& file, const Strings& flags, const std::string& name) {
  const Key key{file, flags};
  const auto load = [&] {
    if (target_.threads >= many_threads && contains(companions_, file)) {
      std::vector<Key> keys;
      for (const std::string& own : companions_) keys.emplace_back(own, flags);
      build(keys);
    }
    return target_.device->load(binary(file, flags));
  };
  // The wait may be for another thread's compilation.
  const TimeoutScope untimed(heartbeat_, false);
  return kernels_.get({key, name}, [&] { return modules_.get(key, load)->kernel(name); });
}

}  // namespace lastbit::sparse
