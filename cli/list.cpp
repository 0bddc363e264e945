#include <fmt/core.h>

#include "cli/session.h"
#include "probes/catalogue.h"
#include "probes/input_sets.h"

namespace lastbit::cli {
namespace {

Result entry(const Probe& probe) {
  const Strings& needs = probe.needs;
  const Strings sets =
      probe.only_inputs.empty() ? all_input_sets(probe.specification) : Strings{probe.only_inputs};
  return {.id = id_of(probe.specification),
          .subject = probe.subject,
          .inputs = join(sets, " "),
          .evidence = Evidence::read_from_code,
          .verdict = Verdict::pass,
          .summary = needs.empty() ? "any target" : "needs " + join(needs, ", ")};
}

std::string list_text(const Report& report, const TextStyle& /*style*/) {
  std::vector<Strings> rows;
  rows.reserve(report.results.size());
  for (const Result& result : report.results) rows.push_back({result.id, result.subject, result.summary});
  return table(rows);
}

}  // namespace

Command list_command() {
  const auto pattern = std::make_shared<std::string>("*");
  return {"list",
          "The built-in probes of every target",
          {{"PATTERN", "", "A glob over ids, or a part of an id or a subject", pattern.get()}},
          [pattern](Session& session) {
            std::vector<Result> all;
            for (const Probe& probe : catalogue()) all.push_back(entry(probe));
            const std::optional<Specification> exact = try_parse_id(*pattern);
            const std::string glob = exact ? id_of(*exact) : *pattern;
            Strings ids;
            for (const Result& result : all) {
              ids.push_back(result.id);
              const bool in_part = !exact && (contains(result.id, glob) || contains(result.subject, glob));
              if (glob_matches(glob, result.id) || in_part) session.report().results.push_back(result);
            }
            if (session.report().results.empty()) {
              throw InputError(fmt::format("nothing built in matches '{}'; did you mean '{}'?", *pattern,
                                           nearest(with_usual_names(pattern->substr(0, 64)), ids)));
            }
            session.finish_listing(list_text);
          }};
}

}  // namespace lastbit::cli
