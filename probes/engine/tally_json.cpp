// Tallies as shards and checkpoints hold them. Records that come in thousands are lists, in the order of
// their fields.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "probes/engine/tally.h"
#include "support/errors.h"
#include "support/hash.h"

namespace lastbit {
namespace {

using Json = nlohmann::json;

void sound(bool holds) {
  if (!holds) throw InputError("damaged");
}

template <class T>
Json nullable(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json members_json(const std::vector<Member>& members) {
  Json list = Json::array();
  for (const Member& one : members)
    list.push_back({one.index, one.count, one.got, nullable(one.without_ieee_mode)});
  return list;
}

Json measurement_json(const Measurement& one) {
  return {one.operands.a, one.operands.b,     one.operands.c, one.got,      one.expected,
          one.miss,       nullable(one.ulps), one.steps,      one.mechanism};
}

Json lane_json(const ErrorTally& lane) {
  Json own{{"checked", lane.checked},        {"by_mpfr", lane.judged.checked}, {"counts", lane.judged.counts},
           {"steps", lane.judged.max_steps}, {"notable", Json::array()},       {"edges", Json::array()},
           {"digest", nullable(lane.digest)}};
  for (const Measurement& one : lane.judged.notable()) own["notable"].push_back(measurement_json(one));
  for (const Measurement& one : lane.edges) own["edges"].push_back(measurement_json(one));
  if (!lane.totals) return own;
  Json& filter = own["filter"] = {{"counts", lane.totals->count},
                                  {"least", lane.totals->least_inverted},
                                  {"worst", lane.totals->worst},
                                  {"furthest", lane.totals->furthest},
                                  {"claimed", Json::array()}};
  for (const auto& [index, one] : lane.claimed) filter["claimed"].push_back({index, measurement_json(one)});
  return own;
}

// The library would cast a fraction or a negative number.
std::uint64_t whole(const Json& json, std::uint64_t most = UINT64_MAX) {
  sound(json.is_number_unsigned() && json.get<std::uint64_t>() <= most);
  return json.get<std::uint64_t>();
}

template <class T>
void read_wholes(const Json& json, T& wholes) {
  sound(json.is_array() && json.size() == std::size(wholes));
  for (std::size_t i = 0; i < json.size(); ++i) wholes[i] = whole(json[i]);
}

// Release 0.1 wrote none.
std::optional<std::uint64_t> read_digest(const Json& lane) {
  const Json digest = lane.value("digest", Json());
  return digest.is_null() ? std::nullopt : std::optional(whole(digest));
}

// A subject may set the bits above a 4-bit or 6-bit result.
std::uint64_t largest_result(const Format& format) { return UINT64_MAX >> (64 - (8 * format.bytes())); }

std::vector<Member> read_members(const Json& list, IndexRange range, const Format& out) {
  std::vector<Member> members;
  for (const Json& one : list) {
    Member& member =
        members.emplace_back(Member{whole(one.at(0), range.end - 1), whole(one.at(1), range.size()),
                                    whole(one.at(2), largest_result(out))});
    if (!one.at(3).is_null()) member.without_ieee_mode = whole(one.at(3), largest_result(out));
    sound(member.index >= range.begin && member.count > 0);
  }
  return members;
}

CellTally read_cells(const Json& json, const Specification& specification, IndexRange range) {
  const Format& out = output_format(specification);
  CellTally lane{read_members(json.at("members"), range, out)};
  if (!json.at("edges").empty()) {
    sound(operand_count(specification) == 2);
    lane.edges = read_members(json.at("edges"), {0, make_input_set(specification, "edges", 0).size()}, out);
  }
  for (const Json& strip : json.at("wrong"))
    lane.wrong[whole(strip.at(0))] = whole(strip.at(1), range.size());
  json.at("instruction").get_to(lane.instruction);
  json.at("doubt").get_to(lane.doubt);
  lane.digest = read_digest(json);
  std::uint64_t count = 0;
  for (const Member& member : lane.members) count += member.count;
  sound(count == range.size() || !lane.doubt.empty());
  return lane;
}

Measurement read_measurement(const Json& json, const Format& format) {
  const auto bits = [&](std::size_t i) { return whole(json.at(i), largest_result(format)); };
  Measurement one{{bits(0), bits(1), bits(2)},
                  bits(3),
                  bits(4),
                  static_cast<Miss>(whole(json.at(5), kernels::miss_count - 1))};
  if (!json.at(6).is_null()) one.ulps = json.at(6).get<double>();
  one.steps = whole(json.at(7));
  if (json.size() > 8)
    one.mechanism = static_cast<Mechanism>(whole(json.at(8), static_cast<unsigned>(Mechanism::invalid)));
  return one;
}

ErrorTally read_errors(const Json& json, const Format& format, IndexRange range) {
  ErrorTally lane{whole(json.at("checked"))};
  sound(lane.checked == range.size());
  lane.digest = read_digest(json);
  for (const Json& one : json.at("notable")) lane.judged.note(format, read_measurement(one, format));
  for (const Json& one : json.at("edges")) lane.edges.push_back(read_measurement(one, format));
  lane.judged.checked = whole(json.at("by_mpfr"), lane.checked);
  lane.judged.max_steps = whole(json.at("steps"));
  read_wholes(json.at("counts"), lane.judged.counts);
  if (!json.contains("filter")) return lane;
  const Json& filter = json.at("filter");
  kernels::FilterTotals& totals = lane.totals.emplace();
  read_wholes(filter.at("counts"), totals.count);
  read_wholes(filter.at("least"), totals.least_inverted);
  read_wholes(filter.at("worst"), totals.worst);
  totals.furthest = whole(filter.at("furthest"));
  for (const Json& one : filter.at("claimed"))
    lane.claimed[whole(one.at(0), UINT32_MAX)] = read_measurement(one.at(1), format);
  for (const Claim& claim : claims_of(totals)) sound(lane.claimed.contains(claim.index));
  return lane;
}

Tally read_tally(const Task& task) {
  sound(task.seal == hash_of(task.tally) && json_depth(task.tally) <= 8 && task.begin < task.end &&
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
  const Specification specification = parse_id(task.label.id);
  const IndexRange range{task.begin, task.end};
  const Json& lanes = json.at("lanes");
  sound(lanes.is_array() && !lanes.empty() && lanes.size() <= 16);
  if (std::holds_alternative<FunctionRule>(specification)) {
    for (const Json& lane : lanes)
      tally.errors.push_back(read_errors(lane, input_format(specification), range));
    return tally;
  }
  sound(has_input_set(specification, task.label.inputs) &&
        make_input_set(specification, task.label.inputs, tally.seed).size() == task.size);
  for (const Json& lane : lanes) tally.cells.push_back(read_cells(lane, specification, range));
  return tally;
}

}  // namespace

void store_tally(Task& task, const Tally& tally) {
  Json json{{"seed", tally.seed},           {"exhaustive", tally.is_whole_set_exhaustive},
            {"permits", Json::array()},     {"bound", tally.bound},
            {"unbounded", tally.unbounded}, {"lanes", Json::array()}};
  for (const Permit& permit : tally.permits) json["permits"].push_back({permit.situation, permit.reason});
  for (const ErrorTally& lane : tally.errors) json["lanes"].push_back(lane_json(lane));
  for (const CellTally& lane : tally.cells) {
    json["lanes"].push_back({{"members", members_json(lane.members)},
                             {"edges", members_json(lane.edges)},
                             {"wrong", lane.wrong},
                             {"instruction", lane.instruction},
                             {"doubt", lane.doubt},
                             {"digest", nullable(lane.digest)}});
  }
  task.tally = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  task.seal = hash_of(task.tally);
}

Tally tally_of(const Task& task) {
  try {
    return read_tally(task);
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): every fault gets the message below.
  } catch (const InputError&) {       // NOLINT(bugprone-empty-catch)
  }
  throw InputError(fmt::format("the tally of {} {} is damaged", task.label.id, task.label.subject));
}

}  // namespace lastbit
