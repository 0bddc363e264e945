#include "cli/sweep_arguments.h"

#include <fmt/core.h>

#include "probes/contraction/contraction.h"
#include "probes/engine/disagreements.h"
#include "probes/spread/spread.h"
#include "reports/text/targets.h"

namespace lastbit::cli {
namespace {

Strings request_of(const std::string& what, const SweepOptions& options,
                   const std::vector<TargetChoice>& targets) {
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
      "--max-ulp " + (options.max_ulp ? fmt::format("{}", *options.max_ulp) : "")};
}

}  // namespace

Argument ReproducerFolder::argument() {
  return {"--reproducer", "DIR", "Write a standalone source file for each finding into this folder", &folder};
}

void ReproducerFolder::prepare() const {
  if (!folder.empty()) prepare_reproducer_folder(folder);
}

void ReproducerFolder::write(const std::vector<TargetChoice>& targets, const Subjects& subjects,
                             Report& report) const {
  if (!folder.empty()) write_reproducers(folder, targets, subjects, report);
}

void SweepArguments::add_to(std::vector<Argument>& arguments) {
  arguments.insert(
      arguments.end(),
      {bound.argument(),
       reproducers.argument(),
       {"--shard", "I/N", "Run part I of N, from 1; 'lastbit report' merges the parts' --json files", &shard},
       {"--resume", "FILE", "Keep a checkpoint in this file, and carry on from it if it exists", &resume}});
}

void SweepArguments::run(Session& session, const std::string& what, const std::vector<Selection>& selections,
                         const std::vector<Formula>& formulas, const Strings& flags) const {
  SweepOptions options = session.sweep_options();
  append(options.flags, flags);
  options.max_ulp = bound.value();
  Spread spread{.request = request_of(what, options, session.targets()),
                .is_sharded = !shard.empty(),
                .checkpoint = resume};
  if (spread.is_sharded) {
    const Strings numbers = split(shard, '/');
    if (numbers.size() != 2) throw InputError(fmt::format("--shard takes I/N, such as 3/7, not '{}'", shard));
    spread.shards = whole_number("the N of --shard I/N", numbers[1], 1, 1'000'000);
    spread.shard = whole_number("the I of --shard I/N", numbers[0], 1, spread.shards);
    if (session.has_baseline())
      throw InputError("a shard cannot be held to a baseline; give --baseline to 'lastbit report'");
  }

  reproducers.prepare();
  std::vector<TargetChoice> targets = session.targets();
  const auto body = [&](const TargetChoice& target, const SweepOptions& own, Report& report) {
    sweep(target, selections, own, report);
    sweep_contractions(target, formulas, own, report);
  };
  if (!run_spread(spread, targets, options, body, session.report())) return;
  find_disagreements(targets, selections, formulas, options, session.report());
  reproducers.write(targets, {selections, formulas}, session.report());
  session.finish(sweep_text);
}

}  // namespace lastbit::cli
