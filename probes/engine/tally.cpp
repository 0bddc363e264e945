#include "probes/engine/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/engine/host_digest.h"
#include "probes/engine/stored_counts.h"
#include "support/hash.h"

namespace lastbit {
namespace {

SweptInputs inputs_of(const Task& task, const Tally& tally) {
  const Specification specification = parse_id(task.label.id);
  return {specification,          task.label.inputs, tally.seed,
          {task.begin, task.end}, task.size,         parse_domain(task.label.range, specification)};
}

// Lanes whose findings are alike become one result, whose digest covers them all.
std::vector<Result> with_lanes(std::vector<Result> results,
                               const std::vector<std::optional<std::uint64_t>>& digests) {
  const std::size_t lanes = results.size();
  const bool are_alike = std::ranges::count(results, results.front()) == std::ssize(results);
  std::optional<std::uint64_t> whole = 0;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    Result& result = results[lane];
    if (lanes > 1) result.lanes = lanes;
    if (!are_alike) result.lane = lane;
    const std::optional<std::uint64_t> digest =
        result.verdict == Verdict::inconclusive ? std::nullopt : digests[lane];
    if (digest) result.digest = digest_text(*digest);
    whole = sum_of_digests(whole, digest ? std::optional(((2 * lane) + 1) * *digest) : std::nullopt);
  }
  if (lanes == 1 || !are_alike) return results;
  results[0].summary += fmt::format(" The same in each of {} lanes.", lanes);
  results[0].digest = whole ? digest_text(*whole) : "";
  return {results.front()};
}

Tally read_tally(const Task& task) {
  require_sound(task.seal == hash_of(task.tally) && json_depth(task.tally) <= 8 && task.begin < task.end &&
                task.end <= task.size);
  const Json json = Json::parse(task.tally);
  Tally tally{whole(json.at("seed")), json.at("exhaustive").get<bool>()};
  for (const Json& permit : json.at("permits")) {
    tally.permits.push_back(
        {static_cast<Situation>(whole(permit.at(0), static_cast<unsigned>(Situation::approximate_function))),
         permit.at(1).get<std::string>()});
  }
  json.at("bound").get_to(tally.bound);
  json.at("unbounded").get_to(tally.unbounded);
  const SweptInputs inputs = inputs_of(task, tally);
  const Json& lanes = json.at("lanes");
  require_sound(lanes.is_array() && !lanes.empty() && lanes.size() <= kernels::most_lanes);
  for (const Json& lane : lanes)
    tally.lanes.push_back(family_of(inputs.specification).restored(lane, inputs));
  return tally;
}

}  // namespace

const Family& family_of(const Specification& specification) {
  return (
      *std::ranges::find_if(families, [&](const auto family) { return family().judges(specification); }))();
}

void add_later(Tally& tally, const Tally& later, const Result& label) {
  if (tally.lanes.size() != later.lanes.size())
    throw InputError("the saved counts of {} {} have different numbers of lanes; run the shards again",
                     label.id, label.subject);
  const SweptInputs inputs = inputs_of({.label = label}, tally);
  for (std::size_t lane = 0; lane < tally.lanes.size(); ++lane)
    family_of(inputs.specification).add_later(tally.lanes[lane], later.lanes[lane], inputs);
}

std::vector<Result> results_of(const Task& task, const Tally& tally) {
  const SweptInputs inputs = inputs_of(task, tally);
  std::vector<Result> results;
  std::vector<std::optional<std::uint64_t>> digests;
  for (const std::any& lane : tally.lanes) {
    Result& result = results.emplace_back(task.label);
    result.exhaustive = inputs.range.size() == task.size && tally.is_whole_set_exhaustive;
    digests.push_back(family_of(inputs.specification).judge(result, lane, tally, inputs));
  }
  return with_lanes(std::move(results), digests);
}

void store_tally(Task& task, const Tally& tally) {
  Json json{{"seed", tally.seed},           {"exhaustive", tally.is_whole_set_exhaustive},
            {"permits", Json::array()},     {"bound", tally.bound},
            {"unbounded", tally.unbounded}, {"lanes", Json::array()}};
  for (const Permit& permit : tally.permits) json["permits"].push_back({permit.situation, permit.reason});
  for (const std::any& lane : tally.lanes)
    json["lanes"].push_back(family_of(parse_id(task.label.id)).stored(lane));
  task.tally = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  task.seal = hash_of(task.tally);
}

Tally tally_of(const Task& task) {
  try {
    return read_tally(task);
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): every fault gets the message below.
  } catch (const InputError&) {       // NOLINT(bugprone-empty-catch)
  }
  throw InputError("the saved counts of {} {} are damaged; delete the file and run that part again",
                   task.label.id, task.label.subject);
}

}  // namespace lastbit
