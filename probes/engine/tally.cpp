#include "probes/engine/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/engine/amd_causes.h"
#include "probes/engine/host_digest.h"
#include "probes/engine/judge.h"
#include "probes/engine/problem.h"
#include "probes/engine/regions.h"
#include "probes/functions/function_verdict.h"
#include "support/errors.h"

namespace lastbit {
namespace {

void add_cells(CellTally& tally, const CellTally& later, const Specification& specification,
               const InputSet& inputs) {
  const kernels::Problem problem = problem_of(specification);
  const kernels::Inputs view = inputs.view();
  kernels::InputReader reader(view, problem.in);
  std::vector<Member> all = std::exchange(tally.members, {});
  all.insert(all.end(), later.members.begin(), later.members.end());
  std::map<kernels::Cell, std::size_t> places;
  for (const Member& member : all) {
    const auto [place, is_new] =
        places.emplace(cell_of(problem, reader(member.index), member.got), places.size());
    if (is_new) {
      tally.members.push_back(member);
    } else {
      tally.members[place->second].count += member.count;
    }
  }
  for (const auto& [strip, count] : later.wrong) tally.wrong[strip] += count;
  tally.digest = sum_of_digests(tally.digest, later.digest);
  if (tally.edges.empty()) tally.edges = later.edges;
  if (tally.instruction.empty()) tally.instruction = later.instruction;
  if (tally.doubt.empty()) tally.doubt = later.doubt;
}

Result cell_result(Result result, const Specification& specification, const InputSet& inputs,
                   IndexRange range, const CellTally& lane, const std::vector<Permit>& permits) {
  if (!lane.doubt.empty()) {
    result.exhaustive = false;
    result.verdict = Verdict::inconclusive;
    result.summary = lane.doubt;
    return result;
  }
  const Samples samples = samples_of(specification, inputs, lane.members);
  const Samples edges =
      lane.edges.empty() ? Samples{}
                         : samples_of(specification, make_input_set(specification, "edges", 0), lane.edges);
  judge(result, specification, samples, edges, permits);
  blame_ieee_mode(result, specification, samples, lane.instruction);
  if (std::vector<Region> regions = regions_of(specification, inputs, range, lane.wrong); !regions.empty())
    result.details = SweepDetails{std::move(regions)};
  return result;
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

}  // namespace

Samples samples_of(const Specification& specification, const InputSet& inputs,
                   const std::vector<Member>& members) {
  const kernels::Problem problem = problem_of(specification);
  const kernels::Inputs view = inputs.view();
  kernels::InputReader reader(view, problem.in);
  Samples samples;
  for (const Member& member : members) {
    const kernels::Operands operands = reader(member.index);
    samples.push_back(judged(specification, {cell_of(problem, operands, member.got),
                                             member.count,
                                             values_of(specification, operands),
                                             {&output_format(specification), member.got}}));
    samples.back().without_ieee_mode = member.without_ieee_mode;
  }
  return samples;
}

void add_later(Tally& tally, const Tally& later, const Result& label) {
  if (tally.cells.size() != later.cells.size() || tally.errors.size() != later.errors.size())
    throw InputError(
        fmt::format("the tallies of {} {} have different numbers of lanes", label.id, label.subject));
  const Specification specification = parse_id(label.id);
  for (std::size_t lane = 0; lane < tally.errors.size(); ++lane)
    tally.errors[lane].add(input_format(specification), later.errors[lane]);
  if (tally.cells.empty()) return;
  const InputSet inputs = make_input_set(specification, label.inputs, tally.seed);
  for (std::size_t lane = 0; lane < tally.cells.size(); ++lane)
    add_cells(tally.cells[lane], later.cells[lane], specification, inputs);
}

std::vector<Result> results_of(const Task& task, const Tally& tally) {
  const Result& label = task.label;
  const IndexRange range{task.begin, task.end};
  const Specification specification = parse_id(label.id);
  Result blank = label;
  blank.exhaustive = range.size() == task.size && tally.is_whole_set_exhaustive;
  std::vector<Result> results;
  std::vector<std::optional<std::uint64_t>> digests;
  if (const auto* rule = std::get_if<FunctionRule>(&specification)) {
    for (const ErrorTally& lane : tally.errors) {
      judge(results.emplace_back(blank), *rule, {{}, tally.bound, tally.unbounded}, lane.findings(*rule),
            tally.permits);
      digests.push_back(lane.digest);
    }
  } else {
    const InputSet inputs = make_input_set(specification, label.inputs, tally.seed);
    for (const CellTally& lane : tally.cells) {
      results.push_back(cell_result(blank, specification, inputs, range, lane, tally.permits));
      digests.push_back(lane.digest);
    }
  }
  return with_lanes(std::move(results), digests);
}

}  // namespace lastbit
