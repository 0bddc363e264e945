#include "compiler_checks/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "causes/remedies.h"
#include "listings/compare.h"
#include "reports/json/json.h"
#include "support/worker.h"

namespace lastbit {
namespace {

LoadedListing load(const Inspected& inspected, Report& report, Heartbeat& heartbeat) {
  LoadedListing loaded = load_listing(inspected, &heartbeat);
  append_once(report.environment.targets, loaded.target);
  append_each_once(report.warnings, loaded.warnings);
  const auto is_wanted = [&](const Routine& routine) {
    return routine.role != Routine::Role::start_up && inspected.wants(routine.name);
  };
  if (inspected.kernel_pattern != "*" && std::ranges::none_of(loaded.listing, is_wanted)) {
    throw InputError("no kernel in '{}' matches '{}'; leave out --kernel to see their names",
                     inspected.file.string(), inspected.kernel_pattern);
  }
  bool has_instructions = false;
  bool has_lines = false;
  for (const Routine& routine : loaded.listing) {
    if (!is_wanted(routine)) continue;
    for (const Instruction& instruction : routine.instructions) {
      has_instructions = true;
      has_lines = has_lines || !instruction.locations.empty();
    }
  }
  if (has_instructions && !has_lines && !loaded.is_summed_up) {
    report.warnings.push_back(
        fmt::format("'{}' has no line table; build it with -lineinfo, or -g for Clang and GCC.",
                    inspected.file.string()));
  }
  return loaded;
}

Result site_result(const ContractionSite& site) {
  const Witness witness{.text = site.text};
  return {.id = "inspect.source",
          .evidence = Evidence::read_from_code,
          .verdict = Verdict::allowed,
          .summary = site.text + " may contract in more than one way",
          .behaviour = site.text,
          .causes = {{.kind = CauseKind::contraction,
                      .proof = proof::Reading{site.text},
                      .detail = "either product may be fused, or neither",
                      .location = site.location,

                      .witness = witness}},
          .kernel = site.function,
          .location = site.location};
}

void refuse_idle_options(const Inspected& inspected, const std::string& option) {
  throw InputError("'{}' is compiled already, so {} would have no effect; leave that out, or give the source",
                   inspected.file.string(), option);
}

void require_options_used(const Inspected& inspected, bool was_built) {
  if (was_built) return;
  if (!inspected.flags.empty()) refuse_idle_options(inspected, join_words(inspected.flags));
  if (!inspected.target.compiler.empty()) refuse_idle_options(inspected, "--compiler");
}

std::vector<Result> describe(const Inspected& inspected, Report& report, Heartbeat& heartbeat) {
  const LoadedListing loaded = load(inspected, report, heartbeat);
  require_options_used(inspected, loaded.was_built);
  std::vector<Result> results =
      describe_listing(loaded.listing, [&](const std::string& name) { return inspected.wants(name); });
  const auto lists_nothing = [](const Result& result) { return result.id == "inspect.code"; };
  if (std::ranges::all_of(results, lists_nothing)) {
    results.insert(results.begin(),
                   {.id = "inspect",
                    .evidence = Evidence::read_from_code,
                    .verdict = Verdict::pass,
                    .summary = "It has no floating-point instructions; inline functions and templates "
                               "are compiled only where they are used."});
  }
  return results;
}

// Macros and headers can make two programs of one file.
bool is_same_source(const Inspected& first, const Inspected& second) {
  const auto edits_source = [](const std::string& flag) {
    return flag.starts_with("-D") || flag.starts_with("-U") || flag.starts_with("-I") ||
           flag.starts_with("-i") || !flag.starts_with('-');
  };
  const auto more = std::ranges::mismatch(first.flags, second.flags).in2;
  return first.file == second.file && std::none_of(more, second.flags.end(), edits_source);
}

// The host's code chooses the kernels' arguments. Only what differs is listed, and private functions count
// through their callers, since a GPU's runtime adds its own for each kernel.
void compare_host_code(Inspected first, Inspected second, std::vector<Result>& results) {
  first.target = second.target = {&cpu_backend};
  Listing before = load_listing(first).listing;
  Listing after = load_listing(second).listing;
  for (Listing* listing : {&before, &after})
    std::erase_if(*listing, [](const Routine& routine) { return routine.is_private; });
  for (Result& result : compare_listings(before, after)) {
    result.target = "cpu";
    if (result.verdict != Verdict::pass && !result.kernel.empty()) results.push_back(std::move(result));
  }
}

std::vector<Result> compare(const Inspected& first, const Inspected& second, Report& report,
                            Heartbeat& heartbeat) {
  const LoadedListing before = load(first, report, heartbeat);
  const LoadedListing after = load(second, report, heartbeat);
  require_options_used(second, after.was_built || (before.was_built && first.flags == second.flags));
  std::vector<Result> results = compare_listings(before.listing, after.listing,
                                                 {[&](const std::string& name) { return first.wants(name); },
                                                  is_same_source(first, second), &report.warnings});
  Strings unread = before.unread;
  append_each_once(unread, after.unread);
  if (!unread.empty()) {
    results.push_back({.id = "inspect",
                       .evidence = Evidence::read_from_code,
                       .verdict = Verdict::inconclusive,
                       .summary = fmt::format(
                           "Not decided: the code for {} was not read; compare each with --target {}:ARCH.",
                           join(unread, ", "), split(after.target.name, ':').front())});
  }
  if (first.with_host_code && before.has_host_code && after.has_host_code)
    compare_host_code(first, second, results);
  return results;
}

// LLVM IR is listed under a name that is no target's.
Toolchain toolchain_for(const std::string& target, const std::string& location) {
  const std::string name = split(target, ':').front();
  for (const Backend* backend : backends) {
    if (backend->name == name) return toolchain_of(backend->language, location);
  }
  return Toolchain::source;
}

void read(const Inspected& first, const std::optional<Inspected>& second, Report& report,
          Heartbeat& heartbeat) {
  std::vector<Result> results;
  std::string target;
  try {
    results = second ? compare(first, *second, report, heartbeat) : describe(first, report, heartbeat);
    target = report.environment.targets.back().name;
  } catch (const Unavailable& error) {
    results.push_back({.id = "inspect",
                       .verdict = Verdict::unavailable,
                       .summary = fmt::format("Not read: {}.", error.what())});
  }
  for (const ContractionSite& site :
       second ? std::vector<ContractionSite>{} : contraction_sites(first, report.warnings)) {
    results.push_back(site_result(site));
  }
  for (Result& result : results) {
    result.subject = second ? second->file : first.file;
    if (result.target.empty()) result.target = target;
    for (Cause& cause : result.causes) {
      if ((second || result.id == "inspect.source") && cause.remedy.empty())
        cause.remedy = remedy_for(cause.kind, toolchain_for(result.target, cause.location));
    }
    report.results.push_back(std::move(result));
  }
}

// The results go in parts, to bound the memory of their JSON.
void send_results(const Inspected& first, const std::optional<Inspected>& second, WorkerLink& link) {
  constexpr std::size_t results_a_message = 256;
  Report own;
  read(first, second, own, link.heartbeat);
  for (Result& result : std::exchange(own.results, {})) {
    own.results.push_back(std::move(result));
    if (own.results.size() == results_a_message) link.send(to_json(std::exchange(own, {})));
  }
  link.send(to_json(own));
}

}  // namespace

// Reads the files in a worker process, since LLVM may crash on a damaged one.
void inspect(const Inspected& first, const std::optional<Inspected>& second, Report& report,
             const std::function<void(const std::string&, double)>& on_progress) {
  const WorkerEnd end =
      run_in_worker({named<send_results>, first, second},
                    {.on_message =
                         [&](std::string_view text) {
                           Report part = report_from_json(text, "the worker's message");
                           append(report.results, std::move(part.results));
                           append(report.environment.targets, std::move(part.environment.targets));
                           append(report.warnings, part.warnings);
                         },
                     .on_tick =
                         [&](const Heartbeat& heartbeat) {
                           if (on_progress && heartbeat.total != 0)
                             on_progress("disassembling", heartbeat.fraction());
                         }});
  if (end.kind != WorkerEnd::Kind::finished) {
    throw InputError("cannot inspect '{}': the process that read it {}; it may be damaged",
                     first.file.string(), end.detail.empty() ? "ran past 10 minutes" : end.detail);
  }
}

}  // namespace lastbit
