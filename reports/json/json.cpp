#include "reports/json/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>

#include "reports/json/fields.h"
#include "support/errors.h"
#include "support/input_stream.h"

namespace lastbit {

struct proof::StoredProofReader {
  static Stored stored(Basis basis) { return Stored(basis); }
};

namespace {

// An object that keeps its order takes quadratic time to read, so only writing uses one.
using Written = nlohmann::ordered_json;
using Json = nlohmann::json;
constexpr int schema = 1;
constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t largest_report = 256 * mebibyte;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::same_as<T, std::string>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
bool applies(const T& value) {
  if constexpr (Optional<T>) {
    return value.has_value();
  } else if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else {
    return true;
  }
}

template <class T>
Written write(const T& value);

template <class T>
void write_fields(Written& object, const T& value) {
  fields(value, [&]<class Field>(const char* name, const Field& field) {
    if constexpr (std::same_as<Field, Proof>) {
      if (const std::optional<Basis> basis = basis_of(field)) object["basis"] = write(*basis);
      std::visit(
          [&]<class Seen>(const Seen& seen) {
            if constexpr (!std::same_as<Seen, std::monostate> && !std::same_as<Seen, proof::Stored>)
              object[name] = write(seen);
          },
          field);
    } else if (applies(field)) {
      object[name] = write(field);
    }
  });
}

template <class T>
Written write(const T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Written();
  } else if constexpr (List<T>) {
    Written list = Written::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Written object = Written::object();
    write_fields(object, value);
    if constexpr (std::same_as<T, Result>)
      std::visit([&](const auto& details) { write_fields(object, details); }, value.details);
    return object;
  }
}

void expect(bool holds, const std::string& place, std::string_view what) {
  if (!holds) throw InputError("{} should be {}", place, what);
}

bool has(const Json& object, const char* name) { return object.contains(name) && !object[name].is_null(); }

template <class T>
void read(const Json& json, T& value, const std::string& place);

template <class Kind>
bool has_a_field_of(const Json& object) {
  const Kind blank;
  bool found = false;
  fields(blank, [&](const char* name, const auto&) { found = found || has(object, name); });
  return found;
}

// A stored `basis` counts only where there is no proof to derive it from.
Proof read_proof(const Json& cause, const std::string& place) {
  Proof proof;
  if (has(cause, "proof")) {
    const auto take = [&]<class Seen>(const Seen&) {
      if (has_a_field_of<Seen>(cause["proof"])) read(cause["proof"], proof.emplace<Seen>(), place + ".proof");
    };
    take(proof::Intervention());
    take(proof::Replays());
    take(proof::Prediction());
    take(proof::Reading());
  } else if (has(cause, "basis")) {
    Basis basis{};
    read(cause["basis"], basis, place + ".basis");
    proof = proof::StoredProofReader::stored(basis);
  }
  return proof;
}

// The JSON is flat, so the fields tell the kind. Where kinds share a field, another one settles it.
Details blank_details(const Json& result) {
  if (has(result, "change")) return ChangeDetails();
  if (has(result, "max_ulp")) return FunctionDetails();
  if (has(result, "differing")) return ComparisonDetails();
  if (has(result, "got")) return ExplainDetails();
  if (has(result, "regions")) return SweepDetails();
  if (has(result, "terms")) return SumDetails();
  if (has(result, "confirmed")) return ContractionDetails();
  if (has_a_field_of<ListingDetails>(result)) return ListingDetails();
  if (!has(result, "matrix") && has_a_field_of<DriftDetails>(result)) return DriftDetails();
  if (has_a_field_of<SparseDetails>(result)) return SparseDetails();
  return {};
}

template <class T>
void read_fields(const Json& object, T& value, const std::string& place) {
  fields(value, [&]<class Field>(const char* name, Field& field) {
    if constexpr (std::same_as<Field, Proof>) {
      field = read_proof(object, place);
    } else if (has(object, name)) {
      read(object[name], field, place + "." + name);
    }
  });
}

template <class T>
void read(const Json& json, T& value, const std::string& place) {
  if constexpr (std::same_as<T, std::string>) {
    expect(json.is_string(), place, "a string");
    json.get_to(value);
  } else if constexpr (std::same_as<T, bool>) {
    expect(json.is_boolean(), place, "true or false");
    json.get_to(value);
  } else if constexpr (Scalar<T>) {
    expect(std::is_integral_v<T> ? json.is_number_unsigned() : json.is_number(), place,
           std::is_integral_v<T> ? "a whole number" : "a number");
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto& names = names_of(value);
    const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    expect(found != names.end(), place, "one of " + join(Strings(names.begin(), names.end()), ", "));
    value = static_cast<T>(found - names.begin());
  } else if constexpr (Optional<T>) {
    read(json, value.emplace(), place);
  } else if constexpr (List<T>) {
    expect(json.is_array(), place, "a list");
    for (const Json& item : json) {
      const std::string item_place = fmt::format("{}[{}]", place, value.size());
      read(item, value.emplace_back(), item_place);
    }
  } else {
    expect(json.is_object(), place, "an object");
    if constexpr (std::same_as<T, Result>) {
      expect(json.contains("id") && json.contains("verdict"), place, "a result, with an id and a verdict");
      value.details = blank_details(json);
      std::visit([&](auto& details) { read_fields(json, details, place); }, value.details);
    }
    read_fields(json, value, place);
  }
}

Json parse(std::string_view text) {
  if (json_depth(text) > deepest_nesting) throw InputError("it is nested too deeply: the limit is 32 levels");
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    throw InputError(what.substr(what.find("] ") + 2, 200));
  }
}

void require_version(std::string_view what, const Json& version) {
  if (version == schema) return;
  throw InputError("{} is {}, and this version reads schema {}; a newer lastbit may read it", what,
                   version.dump().substr(0, 40), schema);
}

}  // namespace

std::string to_json(const Report& report) {
  Written json{{"schema", schema}};
  json.update(write(report));
  if (report.results.empty()) json["results"] = Written::array();
  return json.dump(1, ' ', false, Written::error_handler_t::replace) + "\n";
}

Report report_from_json(std::string_view text, std::string_view source) {
  Report report;
  try {
    const Json json = parse(text);
    if (json.contains("schema")) require_version("its schema", json["schema"]);
    if (!json.contains("schema") || !json.contains("results")) {
      throw InputError(R"(it lacks "schema" or "results"; write one with --json FILE)");
    }
    if (json.contains("partial") && json["partial"].contains("version"))
      require_version("the version of its saved counts", json["partial"]["version"]);
    read(json, report, "report");
    if (!has(json, "made_by")) migrate_from_first_release(report);
  } catch (const InputError& error) {
    throw InputError("cannot read '{}' as a lastbit report: {}", source, error.what());
  }
  return report;
}

Report read_report(const Path& path, const std::string& name) {
  const std::string source = name.empty() ? path.string() : name;
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  InputStream input(path);
  if ((!unknown && size > largest_report) || input.peek(largest_report + 1).size() > largest_report)
    throw InputError("cannot read '{}': a report's limit is 256 MiB", source);
  return report_from_json(input.peek(largest_report), source);
}

}  // namespace lastbit
