// Chooses the launches of a program that are worth replaying, has their inputs saved, and replays them.
#pragma once

#include "drift/programs/injector.h"
#include "drift/recording/diagnosis.h"
#include "drift/recording/nan_results.h"
#include "drift/replay/replay.h"

namespace lastbit::drift {

class LaunchTrials {
 public:
  // Launches are named by their places in `first`, which was recorded with those options.
  LaunchTrials(const Program& program, const Injector& injector, const Recorded& first,
               RecorderOptions usual = {});

  // Options for a run that is to be recorded anyway, under which it saves the first launch of each kernel and
  // configuration whose work may reach the host. That spares most programs a run.
  RecorderOptions saving_first_launches();
  // The same for those alone whose kernels have float atomics.
  RecorderOptions saving_atomic_launches();

  // Of each launch where a difference that reaches the host starts, or through which it passes.
  ReplaysByLaunch replay(const Divergence& divergence);
  // Of launches that each change the buffer with that key, the first whose result depends on its zero bytes.
  std::optional<Index> first_to_read(const std::map<Index, std::uint32_t>& keys);
  std::map<Stop, NanReplay> replay(const std::vector<Stop>& stops);
  // For runs that agreed: a result for each kernel whose float atomics could change what the host receives,
  // and one for the kernels whose code cannot be read.
  std::vector<Result> at_risk();

 private:
  [[nodiscard]] bool can_replay(Index event) const;
  [[nodiscard]] Path folder_of(Index event) const;
  [[nodiscard]] std::vector<Index> first_launches() const;
  std::vector<Index> atomic_launches();
  std::optional<Result> unread_kernels();
  // Of those not asked for before: all the needed ones, and as many of the others as there is room for.
  RecorderOptions saving(const std::vector<Index>& needed, const std::vector<Index>& others);
  [[nodiscard]] std::string why_unsaved(Index event) const;
  void save_now(const RecorderOptions& options);
  std::vector<Replay> run(const std::vector<Index>& events, std::vector<ReplayRequest> requests);

  const Program& program_;
  const Injector& injector_;
  const Recorded& first_;
  const Recording& recording_;
  RecorderOptions usual_;
  std::vector<std::vector<std::uint32_t>> keys_;  // Of each event: see keys_reaching_host.
  KernelCodes codes_;
  ScratchFolder snapshots_;
  std::set<Index> asked_;
  std::uint64_t guessed_bytes_ = 0;
};

}  // namespace lastbit::drift
