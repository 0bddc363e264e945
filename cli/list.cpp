#include <fmt/core.h>

#include "cli/session.h"
#include "probes/catalogue/catalogue.h"
#include "probes/contraction/formula.h"
#include "probes/inputs/input_sets.h"
#include "reports/text/results.h"
#include "sparse/running/routine.h"

namespace lastbit::cli {
namespace {

Result entry(const std::string& id, const std::string& subject, const std::string& inputs,
             const std::string& summary) {
  return {.id = id,
          .subject = subject,
          .inputs = inputs,
          .evidence = Evidence::read_from_code,
          .verdict = Verdict::pass,
          .summary = summary};
}

std::string needs_text(const Strings& needs) {
  return needs.empty() ? "any target" : "needs " + join(needs, ", ");
}

std::vector<Result> entries(const FlagSetChoice& flag_sets) {
  std::vector<Result> all;
  for (const Probe& probe : catalogue()) {
    const Strings sets =
        probe.only_inputs.empty() ? all_input_sets(probe.specification) : Strings{probe.only_inputs};
    all.push_back(entry(id_of(probe.specification), probe.subject, join(sets, " "), needs_text(probe.needs)));
  }
  for (const Formula& formula : select_formulas("*", "*"))
    all.push_back(entry(formula.id, formula.subject, "random", needs_text(formula.needs)));
  for (const sparse::Routine& routine : sparse::routines()) {
    all.push_back(entry(routine.id, routine.subject, "",
                        routine.is_ours() ? "sparse; any target" : "sparse; needs cuda"));
    all.back().details = SparseDetails();
  }
  using enum CompilerFamily;
  for (const auto& [family, name] : {std::pair{gcc, "GCC"},
                                     {clang, "Clang"},
                                     {nvidia, "NVRTC, nvcc"},
                                     {clang_cuda, "Clang for cuda"},
                                     {clang_hip, "hipRTC, Clang for AMD"}}) {
    for (const FlagSet& set : FlagSetChoice{{}, flag_sets.own}.resolve(family)) {
      all.push_back(
          entry("flags." + set.name, name, "", set.flags.empty() ? "no more flags" : join_words(set.flags)));
    }
  }
  return all;
}

}  // namespace

Command list_command() {
  const auto pattern = std::make_shared<std::string>("*");
  return {"list",
          "The built-in probes, sparse kernels and flag sets of every target",
          {{"PATTERN", "", "A glob over ids, or a part of an id or a subject", pattern.get()}},
          [pattern](Session& session) {
            const std::vector<Result> all = entries(session.sweep_options().flag_sets);
            const std::optional<Specification> exact = try_parse_id(*pattern);
            const std::string glob = exact ? id_of(*exact) : *pattern;
            Strings ids;
            for (const Result& result : all) {
              ids.push_back(result.id);
              const bool in_part = !exact && (contains(result.id, glob) || contains(result.subject, glob) ||
                                              (glob == "sparse" && result.is<SparseDetails>()));
              if (glob_matches(glob, result.id) || in_part) session.report().results.push_back(result);
            }
            if (session.report().results.empty()) {
              throw InputError(fmt::format("nothing built in matches '{}'; did you mean '{}'?", *pattern,
                                           nearest(with_usual_names(pattern->substr(0, 64)), ids)));
            }
            session.finish(list_text);
          },
          {"--flag-set", "--flag-sets"},
          /*shares_gpus=*/false,
          /*runs_every_flag_set=*/true};
}

}  // namespace lastbit::cli
