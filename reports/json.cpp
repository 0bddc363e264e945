#include "reports/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/input_stream.h"

namespace lastbit {
namespace {

// An object that keeps its order takes quadratic time to read, so only writing uses one.
using Written = nlohmann::ordered_json;
using Json = nlohmann::json;
constexpr int schema = 1;
constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t largest_report = 256 * mebibyte;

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

void fields(Either<Region> auto& region, auto&& field) {
  field("from", region.from);
  field("to", region.to);
  field("checked", region.checked);
  field("mismatches", region.mismatches);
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
  field("lanes", result.lanes);
  field("evidence", result.evidence);
  field("verdict", result.verdict);
  field("incidental", result.incidental);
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
  field("launches", result.launches);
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
  field("regions", result.regions);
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

void fields(Either<Reproducer> auto& reproducer, auto&& field) {
  field("id", reproducer.id);
  field("subject", reproducer.subject);
  field("file", reproducer.file);
  field("command", reproducer.command);
  field("shown", reproducer.shown);
}

void fields(Either<Task> auto& task, auto&& field) {
  field("stage", task.stage);
  field("job", task.job);
  field("label", task.label);
  field("machine", task.machine);
  field("build", task.build);
  field("size", task.size);
  field("begin", task.begin);
  field("end", task.end);
  field("tally", task.tally);
  field("seal", task.seal);
  field("results", task.results);
}

void fields(Either<Partial> auto& partial, auto&& field) {
  field("version", partial.version);
  field("checkpoint", partial.is_checkpoint);
  field("finished", partial.is_finished);
  field("request", partial.request);
  field("shard", partial.shard);
  field("shards", partial.shards);
  field("tasks", partial.tasks);
}

void fields(Either<Report> auto& report, auto&& field) {
  field("command", report.command);
  field("environment", report.environment);
  field("results", report.results);
  field("warnings", report.warnings);
  field("changes", report.changes);
  field("costs", report.costs);
  field("disagreements", report.disagreements);
  field("reproducers", report.reproducers);
  field("partial", report.partial);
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
  throw InputError(fmt::format("{} is {}, and this version reads schema {}; a newer lastbit may read it",
                               what, version.dump().substr(0, 40), schema));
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
    const Json json = parse(as_utf8(text));
    if (json.contains("schema")) require_version("its schema", json["schema"]);
    if (!json.contains("schema") || !json.contains("results")) {
      throw InputError(R"(it lacks "schema" or "results"; write one with --json FILE)");
    }
    if (json.contains("partial") && json["partial"].contains("version"))
      require_version("the version of its tallies", json["partial"]["version"]);
    read(json, report, "report");
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read '{}' as a lastbit report: {}", source, error.what()));
  }
  return report;
}

Report read_report(const Path& path, const std::string& name) {
  const std::string source = name.empty() ? path.string() : name;
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  InputStream input(path);
  if ((!unknown && size > largest_report) || input.peek(largest_report + 1).size() > largest_report)
    throw InputError(fmt::format("cannot read '{}': a report's limit is 256 MiB", source));
  return report_from_json(input.peek(largest_report), source);
}

}  // namespace lastbit
