#include "compiler_checks/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "causes/liberties.h"
#include "listings/compare.h"
#include "reports/json.h"
#include "support/worker.h"

namespace lastbit {
namespace {

Listing load(const Inspected& inspected, Report& report) {
  LoadedListing loaded = load_listing(inspected);
  append_once(report.environment.targets, loaded.target);
  append_each_once(report.warnings, loaded.warnings);
  std::erase_if(loaded.listing, [&](const Routine& routine) { return !inspected.wants(routine.name); });
  if (inspected.kernel_pattern != "*" && loaded.listing.empty()) {
    throw InputError(
        fmt::format("no kernel in '{}' matches '{}'", inspected.file.string(), inspected.kernel_pattern));
  }
  bool has_instructions = false;
  bool has_lines = false;
  for (const Routine& routine : loaded.listing) {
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
  return std::move(loaded.listing);
}

Result site_result(const ContractionSite& site) {
  const Witness witness{.text = site.text};
  return {.id = "inspect.source",
          .evidence = Evidence::read_from_code,
          .verdict = Verdict::allowed,
          .summary = site.text + " may contract in more than one way",
          .behaviour = site.text,
          .causes = {{.kind = CauseKind::contraction,
                      .proof = proof::unaudited(Basis::read_from_code),
                      .detail = "either product may be fused, or neither",
                      .location = site.location,
                      .remedy = remedy_for(CauseKind::contraction),
                      .witness = witness}},
          .kernel = site.function,
          .location = site.location};
}

void read(const Inspected& first, const std::optional<Inspected>& second, Report& report) {
  std::vector<Result> results;
  std::string target;
  try {
    const Listing listing = load(first, report);
    results = second ? compare_listings(listing, load(*second, report)) : describe_listing(listing);
    target = report.environment.targets.back().name;
    if (results.empty()) {
      results.push_back({.id = "inspect",
                         .evidence = Evidence::read_from_code,
                         .verdict = Verdict::pass,
                         .summary = "It has no floating-point instructions; inline functions and templates "
                                    "are compiled only where they are used."});
    }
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
    result.target = target;
    for (Cause& cause : result.causes) cause.remedy = second ? remedy_for(cause.kind) : cause.remedy;
    report.results.push_back(std::move(result));
  }
}

}  // namespace

// In a worker, since LLVM may crash on a damaged file. The results come in parts, to bound the memory of
// their JSON.
void inspect(const Inspected& first, const std::optional<Inspected>& second, Report& report) {
  constexpr std::size_t results_a_message = 256;
  const WorkerEnd end = run_in_worker(
      [&](WorkerLink& link) {
        Report own;
        read(first, second, own);
        for (Result& result : std::exchange(own.results, {})) {
          own.results.push_back(std::move(result));
          if (own.results.size() == results_a_message) link.send(to_json(std::exchange(own, {})));
        }
        link.send(to_json(own));
      },
      {.on_message = [&](std::string_view text) {
        Report part = report_from_json(text, "the worker's message");
        std::ranges::move(part.results, std::back_inserter(report.results));
        std::ranges::move(part.environment.targets, std::back_inserter(report.environment.targets));
        append(report.warnings, part.warnings);
      }});
  if (end.kind != WorkerEnd::Kind::finished) {
    throw InputError(fmt::format("cannot inspect '{}': the process that read it {}; it may be damaged",
                                 first.file.string(),
                                 end.detail.empty() ? "ran past 10 minutes" : end.detail));
  }
}

}  // namespace lastbit
