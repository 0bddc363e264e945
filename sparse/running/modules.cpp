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
  build(keys);
}

void Modules::build(std::vector<Key> keys) {
  if (target_.device->info().is_model) {
    throw Unavailable(
        "a model cannot say in which order a GPU runs its threads; use --target hip on an AMD GPU, or "
        "'lastbit inspect' to find float atomics");
  }
  std::erase_if(keys, [&](const Key& key) { return built_.contains(key); });
  const bool was_timed = heartbeat_.timed.exchange(false);
  heartbeat_.start(keys.size());
  Strings binaries(keys.size());
  parallel_for(keys.size(), target_.threads, [&](std::uint64_t i, unsigned) {
    binaries[i] = target_.compiler->compile(
        {fmt::format("#include <{}>\n", keys[i].first), keys[i].second, {kernels_root()}});
    heartbeat_.advance(1);
  });
  for (std::size_t i = 0; i < keys.size(); ++i) built_[keys[i]].binary = std::move(binaries[i]);
  heartbeat_.timed = was_timed;
}

Modules::Built& Modules::built(const std::string& file, const Strings& flags) {
  const Key key{file, flags};
  if (!built_.contains(key)) {
    std::vector<Key> keys;
    for (const std::string& own : contains(companions_, file) ? companions_ : Strings{file})
      keys.emplace_back(own, flags);
    build(keys);
  }
  return built_[key];
}

const Kernel& Modules::kernel(const std::string& file, const Strings& flags, const std::string& name) {
  Built& own = built(file, flags);
  if (!own.module) own.module = target_.device->load(own.binary);
  const auto known = own.kernels.find(name);
  return known != own.kernels.end() ? known->second
                                    : own.kernels.emplace(name, own.module->kernel(name)).first->second;
}

}  // namespace lastbit::sparse
