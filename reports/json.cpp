#include "reports/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>

#include "support/errors.h"

namespace lastbit {
namespace {

using Json = nlohmann::ordered_json;
constexpr int schema = 1;
constexpr int deepest_nesting = 32;

template <class T, class Plain>
concept Either = std::same_as<std::remove_const_t<T>, Plain>;

// Each type lists its fields once, for reading and writing alike.
void fields(Either<Witness> auto& witness, auto&& field) {
  field("inputs", witness.inputs);
  field("got", witness.got);
  field("expected", witness.expected);
  field("text", witness.text);
}

void fields(Either<Cause> auto& cause, auto&& field) {
  field("kind", cause.kind);
  field("basis", cause.basis);
  field("count", cause.count);
  field("detail", cause.detail);
  field("location", cause.location);
  field("remedy", cause.remedy);
  field("allowed_by", cause.allowed_by);
  field("witness", cause.witness);
  field("flags", cause.flags);
}

void fields(Either<Binade> auto& binade, auto&& field) {
  field("from", binade.from);
  field("max_ulp", binade.max_ulp);
}

void fields(Either<Result> auto& result, auto&& field) {
  field("id", result.id);
  field("subject", result.subject);
  field("format", result.format);
  field("matrix", result.matrix);
  field("kernel", result.kernel);
  field("location", result.location);
  field("target", result.target);
  field("compiler", result.compiler);
  field("flag_set", result.flag_set);
  field("flags", result.flags);
  field("inputs", result.inputs);
  field("lane", result.lane);
  field("evidence", result.evidence);
  field("verdict", result.verdict);
  field("summary", result.summary);
  field("checked", result.checked);
  field("exhaustive", result.exhaustive);
  field("mismatches", result.mismatches);
  field("behaviour", result.behaviour);
  field("confirmed", result.confirmed);
  field("digest", result.digest);
  field("first", result.first);
  field("max_ulp", result.max_ulp);
  field("max_steps", result.max_steps);
  field("worst", result.worst);
  field("correctly_rounded", result.correctly_rounded);
  field("bound", result.bound);
  field("by_mpfr", result.by_mpfr);
  field("reaches_host", result.reaches_host);
  field("commit", result.commit);
  field("skipped", result.skipped);
  field("inlined_at", result.inlined_at);
  field("instructions", result.instructions);
  field("got", result.got);
  field("exact", result.exact);
  field("steps", result.steps);
  field("closest", result.closest);
  field("matches", result.matches);
  field("others", result.others);
  field("pin", result.pin);
  field("runs", result.runs);
  field("distinct", result.distinct);
  field("spread", result.spread);
  field("stage", result.stage);
  field("bound_used", result.bound_used);
  field("iterations", result.iterations);
  field("solution", result.solution);
  field("rows", result.rows);
  field("causes", result.causes);
  field("witnesses", result.witnesses);
  field("warnings", result.warnings);
  field("specials", result.specials);
  field("binades", result.binades);
}

void fields(Either<TargetRecord> auto& target, auto&& field) {
  field("name", target.name);
  field("device", target.device);
  field("driver", target.driver);
  field("compiler", target.compiler);
}

void fields(Either<Environment> auto& environment, auto&& field) {
  field("version", environment.version);
  field("date", environment.date);
  field("seed", environment.seed);
  field("seconds", environment.seconds);
  field("targets", environment.targets);
}

void fields(Either<Cost> auto& cost, auto&& field) {
  field("id", cost.id);
  field("format", cost.format);
  field("target", cost.target);
  field("matrix", cost.matrix);
  field("flag_set", cost.flag_set);
  field("cause", cost.cause);
  field("remedy", cost.remedy);
  field("seconds", cost.seconds);
  field("remedy_seconds", cost.remedy_seconds);
  field("remedy_setup_seconds", cost.remedy_setup_seconds);
}

void fields(Either<Disagreement> auto& disagreement, auto&& field) {
  field("id", disagreement.id);
  field("subject", disagreement.subject);
  field("flag_set", disagreement.flag_set);
  field("inputs", disagreement.inputs);
  field("targets", disagreement.targets);
  field("got", disagreement.got);
  field("what", disagreement.what);
  field("text", disagreement.text);
}

void fields(Either<Report> auto& report, auto&& field) {
  field("command", report.command);
  field("environment", report.environment);
  field("results", report.results);
  field("warnings", report.warnings);
  field("changes", report.changes);
  field("costs", report.costs);
  field("disagreements", report.disagreements);
}

const auto& names_of(Verdict) { return verdict_names; }
const auto& names_of(Evidence) { return evidence_names; }
const auto& names_of(Basis) { return basis_names; }
const auto& names_of(CauseKind) { return cause_names; }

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
Json write(const T& value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Json object = Json::object();
    fields(value, [&](const char* name, const auto& field) {
      if (applies(field)) object[name] = write(field);
    });
    return object;
  }
}

void expect(bool holds, const std::string& place, std::string_view what) {
  if (!holds) throw InputError(fmt::format("{} should be {}", place, what));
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
    }
    fields(value, [&](const char* name, auto& field) {
      if (json.contains(name) && !json[name].is_null()) read(json[name], field, place + "." + name);
    });
  }
}

Json parse(std::string_view text) {
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > deepest_nesting) throw InputError("it is nested too deeply");
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    throw InputError(what.substr(what.find("] ") + 2, 200));
  }
}

}  // namespace

std::string to_json(const Report& report) {
  Json json{{"schema", schema}};
  json.update(write(report));
  if (report.results.empty()) json["results"] = Json::array();
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Report report_from_json(std::string_view text, std::string_view source) {
  Report report;
  try {
    const Json json = parse(as_utf8(text));
    if (!json.contains("schema") || !json.contains("results")) {
      throw InputError(R"(it lacks "schema" or "results"; write one with --json FILE)");
    }
    if (json["schema"] != schema) {
      throw InputError(
          fmt::format("its schema is {}, and this version reads schema {}; a newer lastbit may read it",
                      json["schema"].dump(), schema));
    }
    read(json, report, "report");
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read '{}' as a lastbit report: {}", source, error.what()));
  }
  return report;
}

Report read_report(const Path& path) { return report_from_json(read_file(path), path.string()); }

}  // namespace lastbit
