#include "probes/cells/cell_family.h"

#include "probes/cells/problem.h"
#include "probes/cells/sweeper.h"
#include "probes/engine/host_digest.h"
#include "probes/engine/stored_counts.h"
#include "probes/inputs/ranged_set.h"

namespace lastbit {
namespace {

Json members_json(const std::vector<Member>& members) {
  Json list = Json::array();
  for (const Member& one : members)
    list.push_back({one.index, one.count, one.got, nullable(one.without_ieee_mode)});
  return list;
}

std::vector<Member> read_members(const Json& list, IndexRange range, const Format& out) {
  std::vector<Member> members;
  for (const Json& one : list) {
    Member& member =
        members.emplace_back(Member{whole(one.at(0), range.end - 1), whole(one.at(1), range.size()),
                                    whole(one.at(2), largest_result(out))});
    if (!one.at(3).is_null()) member.without_ieee_mode = whole(one.at(3), largest_result(out));
    require_sound(member.index >= range.begin && member.count > 0);
  }
  return members;
}

}  // namespace

InputSet make_input_set(const Specification& specification, const std::string& name, std::uint64_t seed,
                        const Domain& domain) {
  const CellFamily& family = cell_family_of(specification);
  if (!contains(joined(family.all_input_sets(specification, domain), family.special_input_sets()), name))
    throw InputError(id_of(specification) + " has no input set " + name);
  InputSet set{.name = name, .seed = seed};
  if (domain.empty() || (name != "all" && name != "random")) family.fill(set, specification);
  return domain.empty() ? set : within(set, domain, input_format(specification));
}

Sample judged(const Specification& specification, Sample sample) {
  cell_family_of(specification).check(specification, sample);
  return sample;
}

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

void CellFamily::add_later(std::any& counts, const std::any& later, const SweptInputs& inputs) const {
  auto& tally = std::any_cast<CellTally&>(counts);
  const auto& more = std::any_cast<const CellTally&>(later);
  const InputSet set = make_input_set(inputs.specification, inputs.name, inputs.seed, inputs.domain);
  const kernels::Problem problem = problem_of(inputs.specification);
  const kernels::Inputs view = set.view();
  kernels::InputReader reader(view, problem.in);
  std::vector<Member> all = std::exchange(tally.members, {});
  all.insert(all.end(), more.members.begin(), more.members.end());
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
  for (const auto& [strip, count] : more.wrong) tally.wrong[strip] += count;
  tally.digest = sum_of_digests(tally.digest, more.digest);
  if (tally.edges.empty()) tally.edges = more.edges;
  if (tally.instruction.empty()) tally.instruction = more.instruction;
  if (tally.doubt.empty()) tally.doubt = more.doubt;
}

std::optional<std::uint64_t> CellFamily::judge(Result& result, const std::any& counts, const Tally& terms,
                                               const SweptInputs& inputs) const {
  const auto& lane = std::any_cast<const CellTally&>(counts);
  if (!lane.doubt.empty()) {
    result.exhaustive = false;
    result.verdict = Verdict::inconclusive;
    result.summary = lane.doubt;
    return std::nullopt;
  }
  const Specification& specification = inputs.specification;
  const InputSet set = make_input_set(specification, inputs.name, inputs.seed, inputs.domain);
  const Samples samples = samples_of(specification, set, lane.members);
  const Samples edges =
      lane.edges.empty() ? Samples{}
                         : samples_of(specification, make_input_set(specification, "edges", 0), lane.edges);
  judge_samples(result, specification, samples, edges, terms.permits);
  blame_ieee_mode(result, specification, samples, lane.instruction);
  if (std::vector<Region> regions = regions_of(specification, set, inputs.range, lane.wrong);
      !regions.empty())
    result.details = SweepDetails{std::move(regions)};
  return lane.digest;
}

Json CellFamily::stored(const std::any& counts) const {
  const auto& lane = std::any_cast<const CellTally&>(counts);
  return {{"members", members_json(lane.members)},
          {"edges", members_json(lane.edges)},
          {"wrong", lane.wrong},
          {"instruction", lane.instruction},
          {"doubt", lane.doubt},
          {"digest", nullable(lane.digest)}};
}

std::any CellFamily::restored(const Json& json, const SweptInputs& inputs) const {
  const auto& [specification, name, seed, range, size, domain] = inputs;
  require_sound(make_input_set(specification, name, seed, domain).size() == size);
  const Format& out = output_format(specification);
  CellTally lane{read_members(json.at("members"), range, out)};
  if (!json.at("edges").empty()) {
    require_sound(operand_count(specification) == 2);
    lane.edges = read_members(json.at("edges"), {0, make_input_set(specification, "edges", 0).size()}, out);
  }
  for (const Json& strip : json.at("wrong"))
    lane.wrong[whole(strip.at(0))] = whole(strip.at(1), range.size());
  json.at("instruction").get_to(lane.instruction);
  json.at("doubt").get_to(lane.doubt);
  lane.digest = read_digest(json);
  std::uint64_t count = 0;
  for (const Member& member : lane.members) count += member.count;
  require_sound(count == range.size() || !lane.doubt.empty());
  return lane;
}

}  // namespace lastbit
