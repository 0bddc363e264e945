// One recorded launch, as an experiment for the search. It lives in a worker, as a changed kernel may crash.
#pragma once

#include <functional>

#include "causes/kernel_experiment.h"
#include "drift/replay/replay.h"
#include "drift/replay/stage.h"
#include "listings/sass_patch.h"

namespace lastbit::drift {

class ReplayedLaunch final : public KernelExperiment {
 public:
  // Called with a name for what is about to run. It throws Undecided if that has crashed before.
  using Announce = std::function<void(const std::string&)>;

  ReplayedLaunch(const ReplayRequest& request, const Path& aids, Announce announce);

  // It stops early after two seconds.
  Observation observe(const Conditions& conditions, unsigned runs) override;
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override;

  const std::vector<Instructions>& instructions() override;
  bool uses_shared_memory() override { return effects().uses_shared_memory; }
  [[nodiscard]] bool had_other_inputs() const override { return request_.purpose == Purpose::downstream; }
  // Whether what it writes to the watched buffers depends on what their runs of zeros held before.
  bool reads_zeroed_bytes();
  Sums sums() override;
  std::optional<std::vector<Race>> races() override;
  bool only_rounds(const Observation& seen, bool has_few_parts) override;
  bool only_permutes(const Observation& seen) override;
  bool follows_fill(const Observation& zeroed, const Observation& filled) override;
  bool still_writes(const Observation& varying, const Observation& changed) override;

 private:
  using Hashes = std::vector<std::uint64_t>;
  using Edit = std::function<void(SassPatch&)>;
  // A kernel's code with some edits, and how to launch it.
  struct Variant {
    std::string name;
    ReplayGpu::Function function;
    ReplayGpu::Launch launch;
  };
  struct Runs {
    Variant variant;
    std::vector<Hashes> distinct;  // Of the watched buffers.
  };

  const SassEffects& effects();
  void require_edits_to_act();
  Variant variant_of(const Edit& edit, ReplayGpu::Launch launch = {});
  void apply(const Conditions& conditions, SassPatch& patch) const;
  Hashes run(const Variant& variant, const Contents& replaced = {});
  [[nodiscard]] std::vector<std::size_t> buffers_at(const Positions& positions) const;
  template <class Test>
  bool holds_of_two_runs(const Observation& seen, Test test);

  // In sums.cpp.
  struct SummedMemory;
  Contents after_sums(const SummedMemory& memory,
                      const std::function<void(SassPatch&, const SassSite&)>& edit,
                      std::optional<char> start = {});
  bool are_sums_free_of_order(const SummedMemory& memory);
  bool has_one_writer(const SummedMemory& memory);

  const ReplayRequest& request_;
  const Path& aids_;
  Announce announce_;
  Stage stage_;
  std::vector<std::size_t> watched_;  // Buffers, by position.
  Hashes at_start_;
  std::optional<Seconds> plain_time_;
  std::optional<bool> do_edits_act_;
  std::string sass_;
  std::optional<SassEffects> effects_;
  std::vector<Instructions> instructions_;
  std::vector<std::vector<SassSite>> sites_;  // Of each of those.
};

}  // namespace lastbit::drift
