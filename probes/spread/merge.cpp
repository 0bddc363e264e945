#include "probes/spread/spread.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/engine/tally.h"
#include "support/errors.h"
#include "targets/target.h"

namespace lastbit {
namespace {

std::string job_name(const Task& task) { return std::string(trim(task.label.id + " " + task.label.subject)); }

// Each part reports the least input on which it saw a kind of disagreement.
void add_disagreements(std::vector<Disagreement>& list, const std::vector<Disagreement>& more) {
  for (const Disagreement& one : more) {
    const auto same = std::ranges::find_if(list, [&](const Disagreement& other) {
      return other.id == one.id && other.subject == one.subject && other.flag_set == one.flag_set &&
             other.what == one.what;
    });
    if (same == list.end()) {
      list.push_back(one);
    } else if (one.inputs < same->inputs) {
      *same = one;
    }
  }
}

[[noreturn]] void refuse_mixed(const NamedReport& one, const NamedReport& other,
                               const std::string& difference) {
  throw InputError("'{}' and '{}' are of mixed builds or sweeps: {}", one.name, other.name, difference);
}

void require_one_sweep(const NamedReport& one, const NamedReport& other) {
  const Partial& first = one.report.partial.value();
  const Partial& second = other.report.partial.value();
  const auto with_version = [](const Report& report) {
    return joined(report.partial->request, {"lastbit " + report.environment.version});
  };
  if (const std::string change = difference_in(with_version(one.report), with_version(other.report));
      !change.empty())
    refuse_mixed(one, other, change);
  for (std::size_t i = 0; i < std::min(first.tasks.size(), second.tasks.size()); ++i) {
    if (const std::string change = difference_in(first.tasks[i], second.tasks[i]); !change.empty())
      refuse_mixed(one, other, change);
  }
  if (first.tasks.size() != second.tasks.size())
    refuse_mixed(
        one, other,
        fmt::format("one has {}, and the other {}", plural(first.tasks.size(), "job"), second.tasks.size()));
}

Tally tally_in(const NamedReport& part, const Task& task) {
  try {
    return tally_of(task);
  } catch (const InputError& error) {
    throw InputError("cannot merge '{}': {}", part.name, error.what());
  }
}

// Job `index` of all the parts. As in a plain run, the first crash or hang is its result.
Task joined_task(const std::vector<NamedReport>& parts, std::size_t index, std::vector<Result>& results) {
  Task whole = parts.front().report.partial->tasks[index];
  whole.end = whole.begin;
  std::optional<Tally> tally;
  for (const NamedReport& part : parts) {
    const Task& task = part.report.partial->tasks[index];
    if (task.size == 0) {
      whole = task;
      tally.reset();
      break;
    }
    if (task.tally.empty()) {
      if (task.results.empty()) continue;
      if (whole.end != 0)
        throw InputError("'{}' overlaps another part: both ran {}", part.name, job_name(task));
      whole.results = task.results;
      whole.end = 1;
      continue;
    }
    if (task.begin != whole.end || task.size != whole.size) {
      throw InputError("there is {} before '{}', in the inputs of {}",
                       task.begin < whole.end ? "an overlap" : "a gap", part.name, job_name(task));
    }
    if (tally) {
      add_later(*tally, tally_in(part, task), whole.label);
    } else {
      tally = tally_in(part, task);
    }
    whole.end = task.end;
  }
  const bool has_one_target = std::ranges::all_of(parts, [&](const NamedReport& part) {
    return part.report.partial->tasks[index].label.target == whole.label.target;
  });
  if (!has_one_target) whole.label.target = without_gpu_number(whole.label.target);
  for (Result& result : whole.results) result.target = whole.label.target;
  std::vector<Result> own = whole.results;
  if (tally) {
    store_tally(whole, *tally);
    own = results_of(whole, *tally);
  }
  append(results, std::move(own));
  return whole;
}

// Puts them in order.
void require_each_shard_once(std::vector<NamedReport>& shards) {
  std::multimap<std::uint64_t, NamedReport> sorted;
  for (NamedReport& own : shards) {
    const std::uint64_t number = own.report.partial->shard;
    sorted.emplace(number, std::move(own));
  }
  shards.clear();
  for (auto& [number, own] : sorted) shards.push_back(std::move(own));
  const std::uint64_t count = shards.front().report.partial->shards;
  Strings missing;
  std::uint64_t next = 1;
  const auto skip_to = [&](std::uint64_t shard) {
    if (shard > next)
      missing.push_back(shard == next + 1 ? std::to_string(next) : fmt::format("{} to {}", next, shard - 1));
    next = shard + 1;
  };
  for (auto own = shards.begin(); own != shards.end(); ++own) {
    const Partial& partial = *own->report.partial;
    if (partial.shard == 0 || partial.shard > partial.shards || partial.shards > UINT32_MAX)
      throw InputError("'{}' is damaged: there is no shard {}/{}", own->name, partial.shard, partial.shards);
    if (partial.shards != count) {
      throw InputError("'{}' is one of {} and '{}' one of {}, so they overlap or leave a gap",
                       shards.front().name, plural(count, "shard"), own->name, partial.shards);
    }
    if (partial.shard < next)
      throw InputError("'{}' and '{}' overlap: both are shard {}/{}", (own - 1)->name, own->name,
                       partial.shard, count);
    skip_to(partial.shard);
  }
  skip_to(count + 1);
  if (!missing.empty())
    throw InputError("there is a gap: of {}, these are missing: {}", plural(count, "shard"),
                     join(missing, ", "));
}

Report merged_shards(std::vector<NamedReport>& shards) {
  for (NamedReport& own : shards) {
    Partial& partial = *own.report.partial;
    if (!partial.is_finished)
      throw InputError("'{}' is a checkpoint with work left; finish it with: {}", own.name,
                       own.report.command);
    std::erase_if(partial.request, [](const std::string& line) { return line.starts_with("part "); });
    own.report.warnings.clear();
  }
  require_each_shard_once(shards);
  Report report = joined_parts(shards);
  for (const Task& task : report.partial->tasks) {
    if (task.begin != 0 || task.end != task.size)
      throw InputError("there is a gap: no shard has all that is left of {}", job_name(task));
  }
  report.partial.reset();
  return report;
}

}  // namespace

std::string difference_in(const Strings& request, const Strings& other) {
  const auto [one, two] = std::ranges::mismatch(request, other);
  if (one == request.end() && two == other.end()) return "";
  return fmt::format(R"(one has "{}", and the other "{}")", one == request.end() ? "" : *one,
                     two == other.end() ? "" : *two);
}

std::string difference_in(const Task& task, const Task& other) {
  for (const auto& [own, rest] : {std::pair{&task, &other}, {&other, &task}}) {
    const auto did_not_run = [](const Task* one) { return one->label.verdict == Verdict::unavailable; };
    if (did_not_run(own) && !did_not_run(rest))
      return fmt::format("only one ran {}; the other says \"{}\"", job_name(*rest), own->label.summary);
  }
  const auto lines = [has_both = !task.machine.name.empty() && !other.machine.name.empty()](const Task& own) {
    const Result& label = own.label;
    const Strings identity{fmt::format("{} on {}", job_name(own), label.inputs),
                           without_gpu_number(label.target), label.flags.value_or(""), label.flag_set};
    return has_both ? joined(identity, {own.machine.device, own.machine.driver, own.machine.compiler})
                    : identity;
  };
  if (std::string change = difference_in(lines(task), lines(other)); !change.empty()) return change;
  const bool differs = !task.build.empty() && !other.build.empty() && task.build != other.build;
  return differs ? fmt::format("{} compiled to other machine code, or loads another library", job_name(task))
                 : "";
}

Report joined_parts(const std::vector<NamedReport>& parts) {
  const Report& first = parts.front().report;
  Report report{.command = first.command,
                .made_by = first.made_by,
                .environment = first.environment,
                .partial = first.partial};
  report.environment.seconds = 0;
  for (const NamedReport& part : parts) {
    require_one_sweep(parts.front(), part);
    append_each_once(report.environment.targets, part.report.environment.targets);
    append_each_once(report.warnings, part.report.warnings);
    add_disagreements(report.disagreements, part.report.disagreements);
    report.environment.seconds += part.report.environment.seconds;
  }
  std::vector<Task>& tasks = report.partial->tasks;
  for (std::size_t index = 0; index < tasks.size(); ++index)
    tasks[index] = joined_task(parts, index, report.results);
  return report;
}

Report merged(std::vector<NamedReport> reports) {
  const auto is_part = [](const NamedReport& own) { return own.report.partial.has_value(); };
  if (std::ranges::all_of(reports, is_part)) return merged_shards(reports);
  if (const auto part = std::ranges::find_if(reports, is_part); part != reports.end()) {
    throw InputError("'{}' is a shard and '{}' is a whole report; merge the shards on their own first",
                     part->name, std::ranges::find_if_not(reports, is_part)->name);
  }
  return concatenated(std::move(reports));
}

}  // namespace lastbit
