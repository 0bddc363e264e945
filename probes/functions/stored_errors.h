// A function's tally, as shards and checkpoints hold it.
#pragma once

#include "probes/engine/stored_counts.h"
#include "probes/functions/error_tally.h"

namespace lastbit {

inline Json measurement_json(const Measurement& one) {
  return {one.operands.a, one.operands.b,     one.operands.c, one.got,       one.expected,
          one.miss,       nullable(one.ulps), one.steps,      one.mechanism, one.sizes};
}

inline Json errors_json(const ErrorTally& lane) {
  Json own{{"checked", lane.checked},        {"by_mpfr", lane.judged.checked}, {"counts", lane.judged.counts},
           {"steps", lane.judged.max_steps}, {"notable", Json::array()},       {"edges", Json::array()},
           {"digest", nullable(lane.digest)}};
  for (const Measurement& one : lane.judged.notable()) own["notable"].push_back(measurement_json(one));
  for (const Measurement& one : lane.edges) own["edges"].push_back(measurement_json(one));
  store_places(own, lane.judged.wrong);
  if (!lane.totals) return own;
  Json& filter = own["filter"] = {{"counts", lane.totals->count},
                                  {"least", lane.totals->least_inverted},
                                  {"worst", lane.totals->worst},
                                  {"furthest", lane.totals->furthest},
                                  {"largest", lane.totals->largest_errors},
                                  {"claimed", Json::array()}};
  for (const auto& [index, one] : lane.claimed) filter["claimed"].push_back({index, measurement_json(one)});
  return own;
}

template <class T>
void read_wholes(const Json& json, T& wholes) {
  require_sound(json.is_array() && json.size() == std::size(wholes));
  for (std::size_t i = 0; i < json.size(); ++i) wholes[i] = whole(json[i]);
}

inline Measurement read_measurement(const Json& json, const Format& format) {
  const auto bits = [&](std::size_t i) { return whole(json.at(i), largest_result(format)); };
  Measurement one{{bits(0), bits(1), bits(2)},
                  bits(3),
                  bits(4),
                  static_cast<Miss>(whole(json.at(5), kernels::miss_count - 1))};
  if (!json.at(6).is_null()) one.ulps = json.at(6).get<double>();
  one.steps = whole(json.at(7));
  if (json.size() > 8)
    one.mechanism = static_cast<Mechanism>(whole(json.at(8), static_cast<unsigned>(Mechanism::invalid)));
  if (json.size() > 9) json.at(9).get_to(one.sizes);
  return one;
}

inline ErrorTally read_errors(const Json& json, const Format& format, IndexRange range) {
  ErrorTally lane{whole(json.at("checked"))};
  require_sound(lane.checked == range.size());
  lane.digest = read_digest(json);
  for (const Json& one : json.at("notable")) lane.judged.note(format, read_measurement(one, format));
  for (const Json& one : json.at("edges")) lane.edges.push_back(read_measurement(one, format));
  lane.judged.checked = whole(json.at("by_mpfr"), lane.checked);
  lane.judged.max_steps = whole(json.at("steps"));
  read_wholes(json.at("counts"), lane.judged.counts);
  lane.judged.wrong = read_places(json, format);
  if (!json.contains("filter")) return lane;
  const Json& filter = json.at("filter");
  kernels::FilterTotals& totals = lane.totals.emplace();
  read_wholes(filter.at("counts"), totals.count);
  read_wholes(filter.at("least"), totals.least_inverted);
  read_wholes(filter.at("worst"), totals.worst);
  totals.furthest = whole(filter.at("furthest"));
  if (filter.contains("largest")) read_wholes(filter.at("largest"), totals.largest_errors);
  for (const Json& one : filter.at("claimed"))
    lane.claimed[whole(one.at(0), UINT32_MAX)] = read_measurement(one.at(1), format);
  for (const Claim& claim : claims_of(totals)) require_sound(lane.claimed.contains(claim.index));
  return lane;
}

}  // namespace lastbit
