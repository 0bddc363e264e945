#include "drift/replay/replay.h"

#include "causes/search.h"
#include "drift/replay/replayed_launch.h"
#include "reports/json/json.h"
#include "support/errors.h"
#include "support/worker.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_crashes = 5;  // Of one launch.
constexpr char announcement = '>';

// A launch that two runs have seen to vary gets more chances to do so again.
Observation plain_runs(ReplayedLaunch& launch, Purpose purpose) {
  Observation seen = launch.observe({}, purpose == Purpose::source ? 16 : 8);
  return purpose == Purpose::source && seen.distinct < 4 ? launch.observe({}, 256) : seen;
}

std::vector<Cause> risk_of(ReplayedLaunch& launch) {
  const Sums sums = launch.sums();
  if (sums != Sums::several_writers && sums != Sums::unknown) return {};
  const Instructions& first = launch.instructions().front();
  Cause cause = atomic_risk(first.mnemonic, first.location);
  if (sums == Sums::several_writers)
    cause.detail += ". A replay shows that several threads add to one element";
  return {cause};
}

Result examine(const ReplayRequest& request, const Path& aids, const ReplayedLaunch::Announce& announce) {
  Result result{.id = "replay"};
  try {
    ReplayedLaunch launch(request, aids, announce);
    const Observation plain = plain_runs(launch, request.purpose);
    result.runs = plain.runs;
    result.distinct = plain.distinct;
    if (request.purpose == Purpose::source || (request.purpose == Purpose::downstream && plain.varies())) {
      for (const Finding& finding : find_causes(launch, plain).findings)
        result.causes.push_back(finding.cause);
    }
    if (request.purpose == Purpose::risk || (request.purpose == Purpose::source && result.causes.empty()))
      result.causes = risk_of(launch);
    if (request.purpose == Purpose::reader && launch.reads_zeroed_bytes())
      result.causes = {{.kind = CauseKind::uninitialised_memory,
                        .proof = proof::Intervention{"that buffer zeroed first", 1, 0}}};
  } catch (const Undecided& error) {
    result.summary = error.what();
  } catch (const InputError& error) {
    result.summary = error.what();
  }
  return result;
}

void examine_all(const std::vector<ReplayRequest>& requests, const Path& aids, const Strings& crashed,
                 WorkerLink& link) {
  for (const ReplayRequest& request : requests) {
    std::string running;
    const auto announce = [&](const std::string& variant) {
      const std::string name = announcement + request.snapshot.string() + variant;
      if (contains(crashed, name)) throw Undecided("it crashes when it runs by itself");
      ++link.heartbeat.beats;
      if (std::exchange(running, name) != name) link.send(name);
    };
    link.send(to_json({.results = {examine(request, aids, announce)}}));
  }
}

}  // namespace

std::vector<Replay> replay_launches(const std::vector<ReplayRequest>& requests, const Path& aids) {
  std::vector<Replay> replays;
  Strings crashed;  // What the first of the remaining requests was running, each time that its worker died.
  while (replays.size() < requests.size()) {
    std::string running;
    const auto take = [&](std::string_view message) {
      running = message.starts_with(announcement) ? message : "";
      if (!running.empty()) return;
      const Result result = report_from_json(message, "a replay").results.at(0);
      replays.push_back(
          {result.runs.value_or(0), result.distinct.value_or(0), result.causes, result.summary});
      crashed.clear();
    };
    const std::vector remaining(requests.begin() + std::ssize(replays), requests.end());
    const WorkerEnd end =
        run_in_worker({named<examine_all>, remaining, aids, Strings(crashed)}, {.on_message = take});
    if (end.kind == WorkerEnd::Kind::finished) break;
    crashed.push_back(running);
    if (!running.empty() && crashed.size() < most_crashes) continue;
    replays.push_back({.problem = "its replay failed: " + end.detail});
    crashed.clear();
  }
  return replays;
}

}  // namespace lastbit::drift
