#include "compiler_checks/inspect.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"
#include "listings/compare.h"

namespace lastbit {
namespace {

Listing load(const Inspected& inspected, const std::string& kernel_pattern, Report& report) {
  LoadedListing loaded = load_listing(inspected);
  std::vector<TargetRecord>& targets = report.environment.targets;
  if (std::ranges::find(targets, loaded.target) == targets.end()) targets.push_back(loaded.target);
  for (const std::string& warning : loaded.warnings) append_once(report.warnings, warning);
  const std::size_t dropped = std::erase_if(loaded.listing, [&](const Routine& routine) {
    return !glob_matches(kernel_pattern, routine.name) && !contains(routine.name, kernel_pattern);
  });
  if (dropped != 0 && loaded.listing.empty()) {
    throw InputError(fmt::format("no kernel in '{}' matches '{}'", inspected.file.string(), kernel_pattern));
  }
  bool has_instructions = false;
  bool has_lines = false;
  for (const Routine& routine : loaded.listing) {
    for (const Instruction& instruction : routine.instructions) {
      has_instructions = true;
      has_lines = has_lines || !instruction.locations.empty();
    }
  }
  if (has_instructions && !has_lines) {
    report.warnings.push_back(fmt::format("'{}' has no line table; build it with -lineinfo, or -g on a host.",
                                          inspected.file.string()));
  }
  return loaded.listing;
}

Result site_result(const ContractionSite& site) {
  const Witness witness{.text = site.text};
  return {.id = "inspect.source",
          .evidence = Evidence::read_from_code,
          .verdict = Verdict::allowed,
          .summary = site.text + " may contract in more than one way",
          .behaviour = site.text,
          .causes = {{.kind = CauseKind::contraction,
                      .basis = Basis::read_from_code,
                      .detail = "either product may be fused, or neither",
                      .location = site.location,
                      .remedy = remedy_for(CauseKind::contraction),
                      .witness = witness}},
          .kernel = site.function,
          .location = site.location};
}

}  // namespace

void inspect(const Inspected& first, const std::optional<Inspected>& second,
             const std::string& kernel_pattern, Report& report) {
  std::vector<Result> results;
  std::string target;
  try {
    const Listing listing = load(first, kernel_pattern, report);
    results =
        second ? compare_listings(listing, load(*second, kernel_pattern, report)) : describe_listing(listing);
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
    report.results.push_back(result);
  }
}

}  // namespace lastbit
