#include "sparse/running/launcher.h"

#include <fmt/core.h>

#include <array>
#include <limits>

#include "sparse/kernels/index_parameters.h"
#include "sparse/reference/problem.h"
#include "sparse/running/indices.h"
#include "targets/cuda/launch_spy.h"

namespace lastbit::sparse {

void Launcher::set(const Conditions& conditions, std::uint64_t seed, bool bare) {
  conditions_ = conditions;
  seed_ = seed;
  is_bare_ = bare;
}

void Launcher::alone(const std::function<void()>& work) {
  const auto lock = shared->turnstile.take();
  alone_ = true;
  const auto restore = [was_watched = keep_launch_spy_on(false)](bool* flag) {
    *flag = false;
    keep_launch_spy_on(was_watched);
  };
  const std::unique_ptr<bool, decltype(restore)> scope(&alone_, restore);
  work();
}

std::uint8_t Launcher::fresh(const std::string& name) const {
  return conditions_.only.empty() || contains(conditions_.only, name) ? conditions_.fresh : 0;
}

Array Launcher::allocate(std::int64_t count, int item_bytes) {
  if (count > std::numeric_limits<int>::max() - tile)
    throw DoesNotApply("it needs an array of {}, past the limit of 2^31", plural(count, "item"));
  const auto bytes = static_cast<std::size_t>(count) * item_bytes;
  const auto found = spare_->find(bytes);
  const auto buffer = std::make_shared<Buffer>(
      found == spare_->end() ? device().allocate(bytes) : std::move(spare_->extract(found).mapped()));
  // Work on the device is in order, so an array can be used again as soon as the host lets go of it.
  Array array{
      {buffer->get(), [spare = spare_, buffer, bytes](void*) { spare->emplace(bytes, std::move(*buffer)); }},
      static_cast<int>(count),
      item_bytes};
  if (!is_bare_) fill(array, fresh(""));
  return array;
}

Array Launcher::copy_of(const Array& array) {
  Array other = allocate(array.count, array.item_bytes);
  copy(other, array);
  return other;
}

Array Launcher::upload(const std::vector<Number>& numbers) {
  const auto as = [&]<class Item>(Item (*convert)(const Number&)) {
    std::vector<Item> items(numbers.size());
    std::ranges::transform(numbers, items.begin(), convert);
    return upload<Item>(items);
  };
  if (type.is_complex && type.is_wide()) return upload<Number>(numbers);
  if (type.is_complex) return as(+[](const Number& z) { return std::complex<float>(z); });
  if (type.is_wide()) return as(+[](const Number& z) { return z.real(); });
  return as(+[](const Number& z) { return static_cast<float>(z.real()); });
}

DeviceCsr Launcher::upload(const std::shared_ptr<const Matrix>& a) {
  if (a != uploaded_from_ || uploaded_type_ != type) {
    uploaded_from_.reset();
    uploaded_ = {a->rows, a->columns, upload(a->offsets), upload(a->indices), upload(a->numbers())};
    uploaded_from_ = a;
    uploaded_type_ = type;
  }
  return uploaded_;
}

Words Launcher::download(const Array& reals) const {
  return {type, device().download<std::uint32_t>(reals.data(), reals.bytes() / 4)};
}

int Launcher::read(const Array& ints, int position) const {
  return device().download<int>(ints.ints() + position, 1)[0];
}

bool Launcher::shuffles() const {
  return conditions_.threads == Order::shuffled ||
         (conditions_.threads == Order::natural && device().info().is_host && !is_bare_);
}

Word Launcher::next_seed() {
  seed_ = (seed_ * 6364136223846793005ULL) + 1442695040888963407ULL;
  return seed_ | 1U;
}

Launcher::Loaded Launcher::subject(const std::string& file, const std::string& name) {
  const bool names_a_phase = conditions_.threads == Order::shuffled && !conditions_.only.empty();
  const bool in_turn = !device().info().is_host && (conditions_.threads == Order::fixed || names_a_phase);
  const std::string symbol = fmt::format("{}_{}", name, type.name());
  if (footprint_ != nullptr) footprint_->kernels[file].insert(symbol);
  return {modules.kernel(
              file, typed(in_turn ? joined(conditions_.flags, {"-DLASTBIT_IN_TURN"}) : conditions_.flags),
              symbol),
          in_turn};
}

Control Launcher::control_for(const std::string& file, int blocks) {
  constexpr std::array threads{usual_threads, 128, 96};
  Control control{.blocks = blocks,
                  .threads = threads.at(conditions_.shape),
                  .seed = schedule_seed(),
                  .fresh = is_bare_ ? -1 : fresh(shared_memory)};
  if (conditions_.threads == Order::shuffled && !conditions_.only.empty()) {
    const std::string& phase = conditions_.only.front();
    control.only_line = phase.starts_with(file + ":") ? std::stoi(phase.substr(file.size() + 1)) : -1;
  }
  if (footprint_ == nullptr) return control;
  if (!lines_.contains(file)) fill(lines_[file] = ints(most_lines), 0);
  control.lines = lines_[file].ints();
  return control;
}

void Launcher::settle(const Array& log_targets, const Array& log_values, const Array& targets) {
  if (const std::pair key(digest({log_targets}), targets.count); key != log_key_) {
    is_settling_ = true;
    const Array keys = mapped(*this, "replace_negative", log_targets.count, log_targets, {}, targets.count);
    const Sorted sorted = sort_keys(*this, keys, targets.count + 1);
    log_order_ = sorted.order;
    log_starts_ = offsets_of(*this, sorted.keys, targets.count);
    log_key_ = key;
    is_settling_ = false;
  }
  launch_fixed(observation_kernels, fmt::format("settle_{}", type.name()), blocks_for(targets.count),
               Settling<void>{targets.count, log_starts_.ints(), log_order_.ints(), log_values.data(),
                              targets.data(), conditions_.atomics == Order::shuffled ? next_seed() : 0});
}

std::uint64_t Launcher::digest(const std::vector<Array>& arrays, const Array& low, const Array& high,
                               bool is_first) {
  const Array sum = allocate(1, sizeof(Word));
  fill(sum, 0);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Array& array = arrays[i];
    const int parts = array.item_bytes == type.bytes() ? type.parts() : 1;
    launch_fixed(
        observation_kernels, "digest", blocks_for(array.count * parts, words_per_digest * sums_per_block),
        Digest{array.count * parts, array.item_bytes / parts, array.data(), (i + 1) << 32U,
               static_cast<Word*>(sum.data()), i == 0 ? low.data() : nullptr, high.data(), is_first ? 1 : 0});
  }
  return device().download<Word>(sum.data(), 1)[0];
}

Footprint Launcher::footprint_of(const std::function<void()>& run) {
  Footprint footprint;
  const auto stop = [](Launcher* launcher) {
    launcher->footprint_ = nullptr;
    launcher->lines_.clear();
  };
  const std::unique_ptr<Launcher, decltype(stop)> scope(this, stop);
  footprint_ = &footprint;
  run();
  for (const auto& [file, array] : lines_) {
    const std::vector<int> marks = device().download<int>(array.data(), most_lines);
    for (int line = 0; line < most_lines; ++line) {
      if ((marks[line] & line_has_phase) != 0) footprint.phases.push_back(fmt::format("{}:{}", file, line));
      if ((marks[line] & line_has_atomic) != 0) footprint.atomics.push_back(fmt::format("{}:{}", file, line));
    }
  }
  return footprint;
}

}  // namespace lastbit::sparse
