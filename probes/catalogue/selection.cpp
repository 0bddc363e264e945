// Chooses probes from what the user wrote.

#include "probes/catalogue/catalogue.h"
#include "probes/contraction/formula.h"
#include "probes/engine/row_sweep.h"
#include "subjects/user_function.h"

namespace lastbit {
namespace {

[[noreturn]] void refuse_pattern(const std::string& pattern) {
  Strings ids;
  for (const Probe& probe : catalogue()) ids.push_back(id_of(probe.specification));
  for (const Formula& formula : select_formulas("*", "*")) ids.push_back(formula.id);
  throw InputError("unknown id '{}'.{} 'lastbit list' shows them all.", pattern,
                   did_you_mean(with_usual_names(pattern), ids));
}

}  // namespace

ProbeSet select_probes(const Strings& patterns, const std::string& subject_pattern) {
  ProbeSet chosen;
  Strings subjects;
  bool any = false;
  for (const std::string& pattern : patterns) {
    if (const std::vector<RowProbe> rows = select_rows(pattern, "*"); !rows.empty()) {
      for (const RowProbe& probe : rows) append_once(subjects, probe.subject);
      append(chosen.rows, select_rows(pattern, subject_pattern));
      any = any || !chosen.rows.empty();
      continue;
    }
    Selection selection{pattern};
    bool known = try_parse_id(pattern).has_value();
    for (const Probe& probe : catalogue()) {
      if (!id_matches(pattern, probe)) continue;
      known = true;
      append_once(subjects, probe.subject);
      if (glob_matches(subject_pattern, probe.subject)) selection.probes.push_back(probe);
    }
    const std::vector<Formula> formulas = select_formulas(pattern, "*");
    if (!known && formulas.empty()) refuse_pattern(pattern);
    for (const Formula& formula : formulas) append_once(subjects, formula.subject);
    bool has_formulas = false;
    for (const Formula& formula : select_formulas(pattern, subject_pattern)) {
      const auto same = [&](const Formula& other) {
        return other.code == formula.code && other.type == formula.type && other.needs == formula.needs;
      };
      if (std::ranges::none_of(chosen.formulas, same)) chosen.formulas.push_back(formula);
      has_formulas = true;
    }
    any = any || has_formulas || !selection.probes.empty();
    if (!selection.probes.empty() || (known && !has_formulas)) chosen.selections.push_back(selection);
  }
  if (!any && !subjects.empty()) {
    throw InputError("no built-in implementation of {} is named '{}'.{} 'lastbit list' shows them all.",
                     join(patterns, ", "), subject_pattern, did_you_mean(subject_pattern, subjects));
  }
  return chosen;
}

Selection survey_probes() {
  Selection selection{"survey", catalogue()};
  // Without the vendor's header, ours gives the survey its fp8 casts.
  const Strings fp8{"cast.f32.e4m3fn", "cast.f32.e4m3fn.sat", "cast.f32.e5m2", "cast.f32.e5m2.sat"};
  for (Probe& probe : selection.probes) {
    if (probe.subject != "lastbit::cast" || !contains(fp8, id_of(probe.specification))) continue;
    probe.in_survey = true;
    probe.needs = {"cpu", "!cuda_fp8.h"};
  }
  std::erase_if(selection.probes, [](const Probe& probe) { return !probe.in_survey; });
  return selection;
}

Selection user_probe(const std::string& function, const Specification& specification, const Strings& ranges,
                     const std::string& arrays) {
  const UserFunction parsed = parse_user_function(function).with_arrays(arrays);
  Probe probe{
      .specification = specification, .subject = function, .file = parsed.file, .function = parsed.name};
  for (const ValueRange& range : parse_domain(ranges, specification))
    probe.range.push_back(range_text(range));
  return {id_of(specification), {probe}};
}

}  // namespace lastbit
