// The names under which a report's types are stored.
#pragma once

#include <concepts>

#include "reports/model/result.h"

namespace lastbit {

template <class T, class Plain>
concept Either = std::same_as<std::remove_const_t<T>, Plain>;

// Each type lists its fields once, for reading and writing alike.
void fields(Either<Witness> auto& witness, auto&& field) {
  field("inputs", witness.inputs);
  field("got", witness.got);
  field("expected", witness.expected);
  field("text", witness.text);
}

void fields(Either<proof::Intervention> auto& seen, auto&& field) {
  field("change", seen.change);
  field("differed", seen.differed);
  field("left", seen.left);
}

void fields(Either<proof::Replays> auto& seen, auto&& field) {
  field("runs", seen.runs);
  field("distinct", seen.distinct);
}

void fields(Either<proof::Prediction> auto& seen, auto&& field) {
  field("observed", seen.observed);
  field("predicted", seen.predicted);
  field("predicted_plainly", seen.predicted_plainly);
}

void fields(Either<proof::Reading> auto& seen, auto&& field) { field("found", seen.found); }

// Its `basis` and its `proof` are written from the one member.
void fields(Either<Cause> auto& cause, auto&& field) {
  field("kind", cause.kind);
  field("proof", cause.proof);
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

void fields(Either<std::monostate> auto&, auto&&) {}

void fields(Either<SweepDetails> auto& details, auto&& field) { field("regions", details.regions); }

void fields(Either<FunctionDetails> auto& details, auto&& field) {
  field("max_ulp", details.max_ulp);
  field("max_steps", details.max_steps);
  field("worst", details.worst);
  field("correctly_rounded", details.correctly_rounded);
  field("bound", details.bound);
  field("by_mpfr", details.by_mpfr);
  field("specials", details.specials);
  field("binades", details.binades);
}

void fields(Either<ContractionDetails> auto& details, auto&& field) { field("confirmed", details.confirmed); }

void fields(Either<ListingDetails> auto& details, auto&& field) {
  field("inlined_at", details.inlined_at);
  field("instructions", details.instructions);
  field("operations", details.operations);
  field("changed", details.changed);
}

void fields(Either<ExplainDetails> auto& details, auto&& field) {
  field("got", details.got);
  field("exact", details.exact);
  field("steps", details.steps);
  field("closest", details.closest);
  field("matches", details.matches);
  field("others", details.others);
  field("pin", details.pin);
}

void fields(Either<DriftDetails> auto& details, auto&& field) {
  field("first", details.first);
  field("max_steps", details.max_steps);
  field("reaches_host", details.reaches_host);
  field("launches", details.launches);
  field("commit", details.commit);
  field("skipped", details.skipped);
  field("compared", details.compared);
  field("numbers", details.numbers);
  field("blind_spots", details.blind_spots);
}

void fields(Either<SparseDetails> auto& details, auto&& field) {
  field("applies", details.applies);
  field("first", details.first);
  field("steps", details.steps);
  field("spread", details.spread);
  field("stage", details.stage);
  field("bound_used", details.bound_used);
  field("iterations", details.iterations);
  field("solution", details.solution);
  field("rows", details.rows);
}

void fields(Either<ChangeDetails> auto& details, auto&& field) { field("change", details.change); }

// The fields of its details stand beside these, in the same object.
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
  field("digest", result.digest);
  field("runs", result.runs);
  field("distinct", result.distinct);
  field("causes", result.causes);
  field("witnesses", result.witnesses);
  field("warnings", result.warnings);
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
  field("made_by", report.made_by);
  field("environment", report.environment);
  field("results", report.results);
  field("warnings", report.warnings);
  field("changes", report.changes);
  field("costs", report.costs);
  field("disagreements", report.disagreements);
  field("reproducers", report.reproducers);
  field("partial", report.partial);
}

inline const auto& names_of(Verdict) { return verdict_names; }
inline const auto& names_of(Evidence) { return evidence_names; }
inline const auto& names_of(Basis) { return basis_names; }
inline const auto& names_of(CauseKind) { return cause_names; }
inline const auto& names_of(Change) { return change_names; }
inline const auto& names_of(Changed) { return changed_names; }
inline const auto& names_of(Maker) { return maker_names; }

}  // namespace lastbit
