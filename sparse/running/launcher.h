// Launches kernels of the dialect on a target, in one type of number and under the search's conditions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "causes/experiment.h"
#include "sparse/matrices/matrix.h"
#include "sparse/reference/words.h"
#include "sparse/running/array.h"
#include "sparse/running/modules.h"
#include "sparse/running/turnstile.h"

namespace lastbit::sparse {

inline const std::string shared_memory = "shared memory";

// The kernels that a run launched, and the lines in them that ran.
struct Footprint {
  std::map<std::string, std::set<std::string>> kernels;  // By file.
  Strings phases;
  Strings atomics;
};

inline Strings flags_for(const NumberType& type, const Strings& flags) {
  return type.is_complex ? joined(flags, {"-DLASTBIT_COMPLEX"}) : flags;
}

// What the launchers of several threads have in common.
struct SharedDevice {
  Target& target;
  Heartbeat& heartbeat;
  Modules modules{target, heartbeat};
  Turnstile turnstile;
};

// It serves one thread.
class Launcher {
 public:
  explicit Launcher(std::shared_ptr<SharedDevice> with) : shared(std::move(with)) {}
  Launcher(Target& on, Heartbeat& signs_of_life) : shared(new SharedDevice{on, signs_of_life}) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  // To be held while work is on the device.
  [[nodiscard]] std::shared_lock<std::shared_mutex> share_device() {
    return alone_ ? std::shared_lock<std::shared_mutex>() : shared->turnstile.share();
  }
  // Does the work while no other thread has any on the device.
  void alone(const std::function<void()>& work);

  const std::shared_ptr<SharedDevice> shared;
  Target& target = shared->target;
  Heartbeat& heartbeat = shared->heartbeat;
  Modules& modules = shared->modules;
  NumberType type;

  [[nodiscard]] Device& device() const { return *target.device; }

  // Holds for the launches that follow. Under `bare`, nothing is done for the search's sake.
  void set(const Conditions& conditions, std::uint64_t seed, bool bare = false);
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  // For the order of the next launch's threads; 0 if they are to keep theirs.
  Word schedule_seed() { return shuffles() ? next_seed() : 0; }
  // Those with which kernels are built for the type.
  [[nodiscard]] Strings typed(const Strings& flags) const { return flags_for(type, flags); }
  // What a named array should hold before it is written.
  [[nodiscard]] std::uint8_t fresh(const std::string& name) const;

  // A new array is filled with the byte that stands for uninitialised memory.
  Array allocate(std::int64_t count, int item_bytes);
  Array ints(std::int64_t count) { return allocate(count, sizeof(int)); }
  Array reals(std::int64_t count) { return allocate(count, type.bytes()); }
  // Gives the device back the arrays that were kept for reuse.
  void release_spare() { spare_->clear(); }

  template <class Item>
  Array upload(const std::vector<Item>& items) {
    Array array = allocate(std::ssize(items), sizeof(Item));
    device().copy_in(array.data(), items.data(), array.bytes());
    return array;
  }
  // Rounds to the type.
  Array upload(const std::vector<Number>& numbers);
  // The last matrix is kept, so that routines share it. They must not change it.
  DeviceCsr upload(const std::shared_ptr<const Matrix>& a);
  [[nodiscard]] Words download(const Array& reals) const;
  [[nodiscard]] int read(const Array& ints, int position) const;
  [[nodiscard]] std::vector<int> read(const Array& ints) const {
    return device().download<int>(ints.data(), ints.count);
  }
  Array copy_of(const Array& array);
  void fill(const Array& array, std::uint8_t byte) const { device().fill(array.data(), byte, array.bytes()); }
  void copy(const Array& to, const Array& from) const { device().copy(to.data(), from.data(), from.bytes()); }

  // A kernel that was opened with SPARSE_KERNEL.
  template <class Parameters>
  void launch(const std::string& file, const std::string& name, int blocks, const Parameters& parameters) {
    start(subject(file, name), control_for(file, blocks), parameters);
  }

  // The same for one that adds into `targets` by atomics, using slots below `slots`.
  template <class Parameters>
  void launch(const std::string& file, const std::string& name, int blocks, const Parameters& parameters,
              const Array& targets, int slots) {
    if (conditions_.atomics == Order::natural || slots == 0) return launch(file, name, blocks, parameters);
    const Array log_targets = ints(slots);
    const Array log_values = reals(slots);
    fill(log_targets, 0xff);
    Control control = control_for(file, blocks);
    control.log_targets = log_targets.ints();
    control.log_values = log_values.data();
    start(subject(file, name), control, parameters);
    settle(log_targets, log_values, targets);
  }

  // A kernel of `index_kernels` or `observation_kernels`.
  template <class Parameters>
  void launch_fixed(const std::string& file, const std::string& name, int blocks,
                    const Parameters& parameters) {
    const bool is_shuffled = file == index_kernels && !is_settling_ && shuffles();
    start({modules.kernel(file, name.ends_with(type.name()) ? typed({}) : Strings{}, name), false},
          {.blocks = blocks, .threads = usual_threads, .seed = is_shuffled ? next_seed() : 0, .fresh = -1},
          parameters);
  }

  // A hash of the arrays' bits. If `low` and `high` are given, they gather the range of the first array.
  std::uint64_t digest(const std::vector<Array>& arrays, const Array& low = {}, const Array& high = {},
                       bool is_first = false);

  Footprint footprint_of(const std::function<void()>& run);

 private:
  static constexpr int usual_threads = 256;

  struct Loaded {
    const Kernel& kernel;
    bool in_turn;
  };

  template <class Parameters>
  void start(const Loaded& loaded, const Control& control, const Parameters& parameters) {
    if (control.blocks == 0) return;
    ++heartbeat.beats;
    const bool is_one_thread = loaded.in_turn || device().info().is_host;
    loaded.kernel.launch(
        is_one_thread ? Grid{}
                      : Grid{static_cast<unsigned>(control.blocks), static_cast<unsigned>(control.threads)},
        Launch<Parameters>{control, parameters});
  }

  Loaded subject(const std::string& file, const std::string& name);
  Control control_for(const std::string& file, int blocks);
  [[nodiscard]] bool shuffles() const;
  Word next_seed();
  // Applies logged atomics in the order of their slots, or in a shuffled one.
  void settle(const Array& log_targets, const Array& log_values, const Array& targets);

  using Spare = std::multimap<std::size_t, Buffer>;
  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
  Conditions conditions_;
  bool alone_ = false;
  bool is_bare_ = false;
  bool is_settling_ = false;
  Word seed_ = 0;
  Footprint* footprint_ = nullptr;
  std::map<std::string, Array> lines_;  // By file, while a footprint is taken.

  std::shared_ptr<const Matrix> uploaded_from_;
  NumberType uploaded_type_;
  DeviceCsr uploaded_;
  // The order of the last log, which the next one usually shares.
  std::pair<std::uint64_t, int> log_key_;
  Array log_order_;
  Array log_starts_;
};

}  // namespace lastbit::sparse
