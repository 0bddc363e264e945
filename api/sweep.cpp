// `sweep` and `check`.
#include "probes/engine/sweep.h"
#include <fmt/core.h>
#include "api/session.h"
#include "probes/comparisons/comparison.h"
#include "probes/engine/row_sweep.h"
#include "probes/reproducer/reproducers.h"
#include "probes/spread/spread.h"
#include "subjects/python/python_subject.h"

namespace lastbit::api {
namespace {

// What a shard or a checkpoint must have in common with the others.
Strings request_of(const std::string& what, const SweepOptions& options,
                   const std::vector<TargetChoice>& targets) {
  const ErrorBounds& bounds = options.bounds;
  Strings places;
  for (const TargetChoice& target : targets)
    places.push_back(target.name.empty() ? "default" : without_gpu_number(target.name));
  return {
      what,
      fmt::format("{} [{}]", plural(targets.size(), "target"), targets.size() == 1 ? "" : join(places, ", ")),
      "--inputs " + join_words(options.inputs),
      "--flags " + join_words(options.flags),
      "--flag-set " + join_words(options.flag_sets.names),
      fmt::format("--seed {}", options.seed),
      "--max-ulp " + (bounds.ulps ? fmt::format("{}", *bounds.ulps) : "") +
          (bounds.absolute ? fmt::format(" --max-abs-error {}", *bounds.absolute) : "") +
          (bounds.relative ? fmt::format(" --max-rel-error {}", *bounds.relative) : "")};
}

// `what` names the probes.
void divided_sweep(Session& session, const Strings& what, const ProbeSet& probes, const Division& division) {
  const SweepOptions options = session.with_preprocessing();
  Spread spread{.request = request_of(join_words(what), options, session.targets),
                .is_sharded = division.shard.has_value(),
                .checkpoint = division.checkpoint};
  if (division.shard) {
    spread.shards = shards_range.checked(division.shard->second);
    spread.shard = WholeRange{"the I of --shard I/N", 1, spread.shards}.checked(division.shard->first);
    if (!session.given.baseline.empty())
      throw InputError("a shard cannot be held to a baseline; give --baseline to 'lastbit report'");
  }
  prepare_reproducer_folder(session.given.reproducer_folder);
  if (!run_spread(spread, session.targets, probes, options, session.report)) {
    session.report = {};
    return;
  }
  find_disagreements(session.targets, probes, options, session.report);
  write_reproducers(session.given.reproducer_folder, session.targets, probes, session.report);
}

bool is_host_code(const UserFunction& function) { return function.is_in_c() || function.is_in_library(); }

// A GPU has no C, and cannot call a library.
void choose_cpu_for_host_code(const std::string& function, Session& session) {
  for (TargetChoice& choice : session.targets) {
    if (!choice.is_automatic() || !is_host_code(parse_user_function(function))) continue;
    choice.backend = &cpu_backend;
    choice.name = "cpu";
  }
}

Rival rival_of(const Check& request, const Session& session) {
  Rival rival{request.against, parse_user_function(request.against).with_arrays(request.arrays)};
  const TargetChoice& own = session.targets.front();
  std::string target = request.against_target;
  if (target.empty() && is_host_code(rival.function) && own.backend != &cpu_backend) target = "cpu";
  if (!target.empty() || !request.against_compiler.empty()) {
    if (target.empty() && session.given.targets.size() > 1)
      throw InputError("with several targets, --against-compiler needs --against-target");
    TargetChoice& choice = rival.target.emplace(target.empty() ? own : parse_target(target));
    choice.threads = own.threads;
    choice.python = {};
    choice.compiler = request.against_compiler;
  }
  const bool takes_same_flags = !rival.target || rival.target->backend == own.backend;
  rival.flags = joined(request.against_flags.value_or(takes_same_flags ? session.options.flags : Strings{}),
                       session.preprocessing);
  return rival;
}

void prepare_for_python(const Check& request,
                        const std::function<Strings(const UserFunction&)>& question_about, Session& session) {
  PythonChoice python;
  for (const auto& [text, question] :
       {std::pair{request.function, &python.subject}, {request.against, &python.rival}}) {
    const UserFunction function =
        text.empty() ? UserFunction{} : parse_user_function(text).with_arrays(request.arrays);
    if (!function.is_python()) continue;
    python.use = std::max(python.use, function.python_use());
    *question = question_about(function);
  }
  if (!request.against_target.empty()) python.rival.clear();
  if (python.use == PythonUse::none && !request.arrays.empty())
    throw InputError("--arrays is for a Python function");
  if (python.use == PythonUse::none) return;
  if (!session.given.reproducer_folder.empty())
    throw InputError(
        "--reproducer writes C++, so it does not take a Python function; call that on an example's bits");
  session.options.supervision.timeout = session.timeout_or(python_timeout);
  for (TargetChoice& choice : session.targets) choice.python = python;
}

void check_rows(const Check& request, RowRule rule, bool takes_type, Session& session) {
  const bool is_quantizer = rule.kind == RowRule::Kind::quantize;
  if (rule.kind == RowRule::Kind::mma)
    throw InputError("{} is built in, for 'lastbit sweep'; check your own function as dot or matmul",
                     request.id);
  for (const auto& [option, is_refused] : {std::pair{"--range", !request.ranges.empty()},
                                           {"--type", !request.type.empty() && !takes_type},
                                           {"a bound on the error", session.options.bounds.any()},
                                           {"--reproducer", !session.given.reproducer_folder.empty()},
                                           {"--length", is_quantizer && request.length},
                                           {"--against", is_quantizer && !request.against.empty()},
                                           {"--packed", request.is_packed && rule.out->width() != 4}}) {
    if (is_refused) throw InputError("{} does not apply to {}; leave it out", option, rule.id());
  }
  rule.length = terms_range.checked(request.length.value_or(rule.length));
  rule.is_packed = request.is_packed;
  const UserFunction function = parse_user_function(request.function).with_arrays(request.arrays);
  if (function.is_in_library())
    throw InputError("{} needs the function's source, or a header that declares it and --flags to link it",
                     rule.id());
  prepare_for_python(request, [&](const UserFunction& own) { return python_question(own, rule); }, session);
  for (TargetChoice& choice : session.targets) {
    if (!choice.is_automatic() || rule.kind != RowRule::Kind::matmul || function.is_python() ||
        function.is_device_code())
      continue;
    choice.backend = &cpu_backend;
    choice.name = "cpu";
  }
  ProbeSet probes{.rows = {{rule, request.function, function}}};
  if (!request.against.empty()) probes.rival_of_rows = rival_of(request, session);
  divided_sweep(session,
                {"check", request.function, "--as", rule.id(), "--length", std::to_string(rule.length),
                 request.against},
                probes, request.division);
}

}  // namespace

void carry_out(const Sweep& request, Session& session) {
  if (request.patterns.empty()) throw InputError("name what to sweep, such as fmin.f32");
  const ProbeSet probes = select_probes(request.patterns, request.subject);
  const Strings& inputs = session.options.inputs;
  if (probes.selections.empty() && probes.rows.empty() && !inputs.empty() && inputs != Strings{"random"})
    throw InputError("the only input set of contract.* is random");
  divided_sweep(session, joined(joined({"sweep"}, request.patterns), {"--subject", request.subject}), probes,
                request.division);
}

const Format* format_of_type(const std::string& type) {
  const Format* format = find_format(with_usual_names(type));
  if (format == nullptr && !type.empty())
    throw InputError("--type takes a format, such as f32, f16, bf16, e4m3fn or i32, not '{}'", type);
  return format;
}

Specification reference_named(const std::string& as, const std::string& type) {
  const Specification rule = parse_reference(as, type);
  if (std::holds_alternative<ComparisonRule>(rule))
    throw InputError("to compare two functions, give --against FILE:FUNCTION");
  return rule;
}

void carry_out(const Check& request, Session& session) {
  if (request.id.empty() && request.against.empty())
    throw InputError(
        "say what it should compute, with --as ID, --as 'EXPRESSION' or --against FILE:FUNCTION.\n"
        "Example: lastbit check convert.h:to_bf16 --as cast.f32.bf16");
  if (request.against.empty() &&
      (request.against_flags || !request.against_target.empty() || !request.against_compiler.empty()))
    throw InputError("--against-flags, --against-target and --against-compiler need --against");
  choose_cpu_for_host_code(request.function, session);
  const bool is_bare_kind = contains(Strings{"sum", "dot", "matmul"}, request.id);
  if (const auto rows = parse_row_rule(
          is_bare_kind ? request.id + "." + (request.type.empty() ? "f32" : request.type) : request.id))
    return check_rows(request, *rows, is_bare_kind, session);
  if (request.length || request.is_packed)
    throw InputError("--length is for a sum or a product, and --packed for a quantizer");
  const std::optional<Specification> rule =
      request.id.empty() ? std::nullopt : std::optional(reference_named(request.id, request.type));
  prepare_for_python(
      request,
      [&](const UserFunction& function) {
        const Format* type = rule ? &input_format(*rule) : format_of_type(request.type);
        return python_question(function, type == nullptr ? formats::f32 : *type,
                               rule ? operand_count(*rule) : 0);
      },
      session);
  Selection selection;
  Strings what{"check", request.function};
  if (request.against.empty()) {
    selection = user_probe(request.function, rule.value(), request.ranges, request.arrays);
  } else {
    const Rival rival = rival_of(request, session);
    selection = comparison_probe(request.function, request.arrays, rival, rule,
                                 rule ? nullptr : format_of_type(request.type), request.ranges,
                                 session.targets.front(), session.with_preprocessing().flags);
    append(what, {"--against", rival.subject, join_words(rival.flags), request.against_target,
                  request.against_compiler});
  }
  append(what, {"--as", selection.name});
  for (const std::string& range : selection.probes.front().range) append(what, {"--range", range});
  divided_sweep(session, what, {{selection}}, request.division);
  if (!session.report.partial) fold_layouts(session.report.results);
}

}  // namespace lastbit::api
