// The names under which a report's types are stored.
#pragma once

#include <concepts>

#include <nlohmann/json.hpp>
#include "reports/model/result.h"

namespace lastbit {

template <class T, class Plain>
concept Either = std::same_as<std::remove_const_t<T>, Plain>;

// Each type lists its fields once, for reading and writing alike. A member's name is its name in the file, so
// renaming one is a change of the schema.
#define LASTBIT_FIELD(name) field(#name, object.name);
#define LASTBIT_FIELDS(Type, ...)                                         \
  void fields(Either<Type> auto& object, auto&& field) {                  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LASTBIT_FIELD, __VA_ARGS__)) \
  }

LASTBIT_FIELDS(Witness, inputs, got, expected, text)

LASTBIT_FIELDS(proof::Intervention, change, differed, left)

LASTBIT_FIELDS(proof::Replays, runs, distinct)

LASTBIT_FIELDS(proof::Prediction, observed, predicted, predicted_plainly)

LASTBIT_FIELDS(proof::Reading, found)

// The JSON's `basis` and `proof` are both written from the member `proof`.
LASTBIT_FIELDS(Cause, kind, proof, count, detail, location, remedy, allowed_by, witness, flags,
               other_locations)

LASTBIT_FIELDS(Binade, from, max_ulp)

LASTBIT_FIELDS(Region, from, to, checked, mismatches)

void fields(Either<std::monostate> auto&, auto&&) {}

LASTBIT_FIELDS(SweepDetails, regions)

LASTBIT_FIELDS(FunctionDetails, max_ulp, max_steps, worst, correctly_rounded, bound, by_mpfr, holds,
               max_abs_error, max_rel_error, specials, binades)

LASTBIT_FIELDS(ComparisonDetails, differing, max_steps, worst, bound, holds, against_build)

LASTBIT_FIELDS(ContractionDetails, confirmed)

LASTBIT_FIELDS(Accumulator, format, precision, precisions, rounding, factors, fused, products, fraction_bits,
               cut, least_exponent, promoted_every, promoted_to, parts, traits)

LASTBIT_FIELDS(SumDetails, terms, order, accumulator, confirmed, bound_used, against_order)

LASTBIT_FIELDS(ListingDetails, inlined_at, instructions, operations, changed)

LASTBIT_FIELDS(ExplainDetails, got, exact, steps, closest, matches, others, pin)

LASTBIT_FIELDS(ModuleDrift, module, phase, first, differs, relative_error)

LASTBIT_FIELDS(DriftDetails, first, max_steps, reaches_host, launches, commit, skipped, compared, numbers,
               blind_spots, module, op, phase, step, stack, relative_error, max_abs_error, estimated, echoes,
               modules, boundaries)

LASTBIT_FIELDS(SparseDetails, applies, first, steps, spread, stage, bound_used, iterations, solution, rows)

LASTBIT_FIELDS(ChangeDetails, change)

// The fields of its details stand beside these, in the same object.
LASTBIT_FIELDS(Result, id, subject, against, format, matrix, kernel, location, target, compiler, flag_set,
               flags, inputs, range, lane, lanes, evidence, verdict, incidental, summary, checked, exhaustive,
               mismatches, behaviour, digest, runs, distinct, causes, witnesses, warnings)

LASTBIT_FIELDS(TargetRecord, name, device, driver, compiler)

LASTBIT_FIELDS(Environment, version, date, seed, seconds, targets)

LASTBIT_FIELDS(Cost, id, format, target, matrix, flag_set, cause, remedy, seconds, remedy_seconds,
               remedy_setup_seconds)

LASTBIT_FIELDS(Disagreement, id, subject, flag_set, inputs, targets, got, what, text)

LASTBIT_FIELDS(Reproducer, id, subject, file, command, shown)

LASTBIT_FIELDS(Task, stage, job, label, machine, build, size, begin, end, tally, seal, results)

void fields(Either<Partial> auto& partial, auto&& field) {
  field("version", partial.version);
  field("checkpoint", partial.is_checkpoint);
  field("finished", partial.is_finished);
  field("request", partial.request);
  field("shard", partial.shard);
  field("shards", partial.shards);
  field("tasks", partial.tasks);
}

LASTBIT_FIELDS(Report, command, made_by, environment, results, warnings, changes, costs, disagreements,
               reproducers, partial)

inline const auto& names_of(Verdict) { return verdict_names; }
inline const auto& names_of(Evidence) { return evidence_names; }
inline const auto& names_of(Basis) { return basis_names; }
inline const auto& names_of(CauseKind) { return cause_names; }
inline const auto& names_of(Change) { return change_names; }
inline const auto& names_of(Changed) { return changed_names; }
inline const auto& names_of(Maker) { return maker_names; }

}  // namespace lastbit
