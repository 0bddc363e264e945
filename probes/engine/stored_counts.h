// What the families share in storing their counts in shards and checkpoints. Records that come in thousands
// are lists, in the order of their fields.
#pragma once

#include <nlohmann/json.hpp>

#include "probes/engine/family.h"
#include "probes/inputs/wrong_places.h"

namespace lastbit {

using Json = nlohmann::json;

inline void require_sound(bool holds) {
  if (!holds) throw InputError("damaged");
}

template <class T>
Json nullable(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// The library would cast a fraction or a negative number.
inline std::uint64_t whole(const Json& json, std::uint64_t most = UINT64_MAX) {
  require_sound(json.is_number_unsigned() && json.get<std::uint64_t>() <= most);
  return json.get<std::uint64_t>();
}

// Release 0.1 wrote none.
inline std::optional<std::uint64_t> read_digest(const Json& lane) {
  const Json digest = lane.value("digest", Json());
  return digest.is_null() ? std::nullopt : std::optional(whole(digest));
}

// A subject may set the bits above a 4-bit or 6-bit result.
inline std::uint64_t largest_result(const Format& format) {
  return UINT64_MAX >> (64 - (8 * format.bytes()));
}

inline void store_places(Json& lane, const WrongPlaces& places) {
  if (!places.are_known) return;
  Json& list = lane["wrong"] = Json::array();
  for (const auto& [binade, span] : places.by_binade) list.push_back({span.first, span.last});
}

inline WrongPlaces read_places(const Json& lane, const Format& format) {
  WrongPlaces places{.are_known = lane.contains("wrong")};
  for (const Json& span : lane.value("wrong", Json::array()))
    places.add(format, {whole(span.at(0), format.mask()), whole(span.at(1), format.mask())});
  return places;
}

}  // namespace lastbit
