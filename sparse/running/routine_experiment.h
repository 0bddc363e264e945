// One routine on one problem, as an experiment. Its outputs are held to the
// reference as they appear.
#pragma once

#include <map>
#include <optional>

#include "causes/experiment.h"
#include "sparse/reference/reference.h"
#include "sparse/running/routine.h"

namespace lastbit::sparse {

// The outputs of a trial's Observation.
struct Entries {
  std::uint64_t digest = 0;  // Of the first run.
  // The least and the greatest value of each entry.
  std::shared_ptr<const Words> low;
  std::shared_ptr<const Words> high;
};

class RoutineExperiment : public Experiment {
 public:
  // The routine is prepared under `flags`. The arguments must outlive the trial.
  RoutineExperiment(Launcher& launcher, const Routine& routine, const Problem& problem,
                    const Reference& reference, const Strings& flags, std::uint64_t seed);

  [[nodiscard]] Interventions interventions() const override;
  Observation observe(const Conditions& conditions, unsigned runs) override;
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override;
  [[nodiscard]] bool agree(const Observation& one, const Observation& other) const override {
    return one.as<Entries>().digest == other.as<Entries>().digest;
  }
  std::optional<Strings> places(CauseKind kind, const Conditions& conditions) override;
  std::vector<Race> watched_races(const Conditions& conditions) override;

  // Of an observation that this trial made, other than on exact inputs: the worst of its runs.
  Accuracy accuracy_of(const Observation& observation);
  // How many entries of an f32 product are wrong on its own inputs, and on inputs that tf32 holds.
  proof::Intervention narrow_inputs();
  // The best time of a run, without its analysis.
  double seconds(const Conditions& conditions);
  // The time that preparing the routine and its first analysis took.
  [[nodiscard]] double setup_seconds() const { return setup_seconds_; }

  // Another routine on the same problem, under the same flags.
  [[nodiscard]] RoutineExperiment with(const Routine& other) const {
    return {launcher_, other, problem_, reference_, flags_, seed_};
  }
  [[nodiscard]] Conditions usual() const { return {.flags = flags_}; }
  [[nodiscard]] Launcher& launcher() const { return launcher_; }

 private:
  // What is known of one output.
  struct Seen {
    std::weak_ptr<const Words> words;
    std::optional<Accuracy> accuracy;
  };

  Plan prepared(const Problem& problem);
  void run(Plan& plan, const Conditions& conditions, unsigned number);
  // Of the output that the plan holds now.
  std::shared_ptr<const Words> words_of(const Plan& plan, std::uint64_t digest);
  const Accuracy& accuracy_now(const Plan& plan, std::uint64_t digest);
  // Its digest. Each new structure is compared with the reference's.
  std::uint64_t checked_structure(const Plan& plan);
  Footprint footprint(const Conditions& conditions);

  Launcher& launcher_;
  const Routine& routine_;
  const Problem& problem_;
  const Reference& reference_;
  Strings flags_;
  std::uint64_t seed_;
  double setup_seconds_ = 0;
  Plan plan_;
  std::optional<Problem> exact_problem_;
  std::optional<Plan> exact_plan_;
  std::map<std::uint64_t, Seen> seen_;
  std::vector<std::shared_ptr<const Words>> recent_;
  // Of observations that vary, by their `low`.
  std::map<const Words*, Accuracy> worst_runs_;
  std::set<std::uint64_t> structures_;
  bool has_wrong_structure_ = false;

  std::map<Strings, double> times_;
};

}  // namespace lastbit::sparse
