#include "drift/replay/replayed_launch.h"

#include "drift/recording/kernel_code.h"
#include "drift/replay/racecheck.h"
#include "drift/replay/values.h"
#include "support/errors.h"

namespace lastbit::drift {
namespace {

using Clock = std::chrono::steady_clock;
using Role = Instructions::Role;

constexpr Seconds longest_observation{2};

}  // namespace

ReplayedLaunch::ReplayedLaunch(const ReplayRequest& request, const Path& aids, Announce announce)
    : request_(request), aids_(aids), announce_(std::move(announce)), stage_(request.snapshot, aids) {
  for (const bool takes_all : {false, true}) {
    if (!watched_.empty()) break;
    for (const wire::Slot& slot : stage_.snapshot.slots) {
      if (takes_all || std::ranges::count(request.keys, slot.key) != 0) append_once(watched_, slot.region);
    }
  }
  at_start_ = stage_.hashes(watched_);
}

const SassEffects& ReplayedLaunch::effects() {
  if (effects_) return *effects_;
  sass_ = stage_.sass();
  return effects_.emplace(read_sass_effects(sass_));
}

const std::vector<Instructions>& ReplayedLaunch::instructions() {
  const SassEffects& code = effects();
  if (!instructions_.empty()) return instructions_;
  for (const auto& [role, sites] : {std::pair{Role::sum, &code.float_atomics},
                                    {Role::ticket, &code.ordering_atomics},
                                    {Role::poll, &code.polls},
                                    {Role::clock, &code.clock_reads},
                                    {Role::store, &code.global_stores},
                                    {Role::shared_load, &code.shared_loads},
                                    {Role::local_load, &code.local_array_loads}}) {
    for (const SassSite& site : *sites) {
      const Instructions own{role, site.mnemonic, users_line(site.locations),
                             role == Role::sum && SassPatch::has_integer_form(site)};
      const auto group = std::ranges::find_if(instructions_, [&](const Instructions& other) {
        return other.role == own.role && other.location == own.location &&
               other.has_exact_form == own.has_exact_form;
      });
      if (group != instructions_.end()) {
        sites_[group - instructions_.begin()].push_back(site);
      } else {
        instructions_.push_back(own);
        sites_.push_back({site});
      }
    }
  }
  return instructions_;
}

void ReplayedLaunch::apply(const Conditions& conditions, SassPatch& patch) const {
  for (const std::size_t i : conditions.exact_sums) {
    for (const SassSite& site : sites_[i]) patch.make_integer(site);
  }
  for (const std::size_t i : conditions.switched_off) {
    for (const SassSite& site : sites_[i])
      instructions_[i].role == Role::clock ? patch.read_instead(site, SpecialRegister::zero)
                                           : patch.switch_off(site);
  }
  for (std::size_t axis = 0; conditions.only_last_block && effects_ && axis < 3; ++axis) {
    for (const SassSite& site : effects_->block_index_reads.at(axis))
      patch.read_constant(site, stage_.snapshot.configuration.shape.grid.at(axis) - 1);
  }
}

// A driver may rebuild a kernel from another form in its cubin. An edit would then seem to rule a cause out.
void ReplayedLaunch::require_edits_to_act() {
  if (!do_edits_act_) {
    SassPatch patch(stage_.cubin, stage_.snapshot.symbol, effects().architecture);
    patch.end_at_once();
    announce_("ending at once");
    do_edits_act_ =
        run({"ending at once", ReplayGpu::load(patch.cubin(), stage_.snapshot.symbol)}) == at_start_;
  }
  if (!*do_edits_act_) throw Undecided("the driver does not run its changed code");
}

ReplayedLaunch::Variant ReplayedLaunch::variant_of(const Edit& edit, ReplayGpu::Launch launch) {
  const std::string& symbol = stage_.snapshot.symbol;
  std::string cubin = stage_.cubin;
  if (edit) {
    require_edits_to_act();
    SassPatch patch(std::move(cubin), symbol, effects().architecture);
    edit(patch);
    cubin = patch.cubin();
  }
  launch.shared_fill = launch.shared_fill.value_or(0);
  std::string name =
      fmt::format("{} {} {}", wire::checksum_of(cubin), *launch.shared_fill, launch.is_one_block_at_a_time);
  announce_(name);
  return {std::move(name), ReplayGpu::load(cubin, symbol), std::move(launch)};
}

ReplayedLaunch::Hashes ReplayedLaunch::run(const Variant& variant, const Contents& replaced) {
  announce_(variant.name);
  ReplayGpu::Launch launch = variant.launch;
  launch.limit = plain_time_ ? Seconds(2) + (10 * *plain_time_) : request_.longest_launch;
  const auto start = Clock::now();
  stage_.run(variant.function, std::move(launch), replaced);
  if (!plain_time_) plain_time_ = Clock::now() - start;
  return stage_.hashes(watched_);
}

Observation ReplayedLaunch::observe(const Conditions& conditions, unsigned runs) {
  const bool is_edited =
      !conditions.exact_sums.empty() || !conditions.switched_off.empty() || conditions.only_last_block;
  Runs seen{variant_of(
      is_edited ? Edit([&](SassPatch& patch) { apply(conditions, patch); }) : Edit(),
      {.shared_fill = conditions.fresh, .is_one_block_at_a_time = conditions.blocks == Order::fixed})};
  unsigned done = 0;
  for (const auto start = Clock::now();
       done < runs && (done < 4 || Clock::now() - start < longest_observation); ++done)
    append_once(seen.distinct, run(seen.variant));
  return {done, static_cast<unsigned>(seen.distinct.size()), std::move(seen)};
}

Positions ReplayedLaunch::compare(const Observation& one, const Observation& other) const {
  const Hashes& first = one.as<Runs>().distinct.front();
  Positions positions;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (std::ranges::any_of(other.as<Runs>().distinct, [&](const Hashes& own) { return own[i] != first[i]; }))
      positions.push_back(i);
  }
  return positions;
}

std::vector<std::size_t> ReplayedLaunch::buffers_at(const Positions& positions) const {
  std::vector<std::size_t> buffers;
  for (const std::size_t position : positions) buffers.push_back(watched_[position]);
  return buffers;
}

// Runs it until two runs differ, and tests each buffer that has varied. One such pair may be close by chance.
template <class Test>
bool ReplayedLaunch::holds_of_two_runs(const Observation& seen, Test test) {
  constexpr unsigned pairs_wanted = 3;
  const Variant& variant = seen.as<Runs>().variant;
  const std::vector<std::size_t> buffers = buffers_at(compare(seen, seen));
  const Hashes first_hashes = run(variant);
  const Contents first = stage_.contents(buffers);
  unsigned pairs = 0;
  for (unsigned i = 0; i < 4 * seen.runs && pairs < pairs_wanted; ++i) {
    if (run(variant) == first_hashes) continue;
    ++pairs;
    for (const auto& [buffer, bytes] : stage_.contents(buffers)) {
      if (!test(first.at(buffer), bytes)) return false;
    }
  }
  return pairs > 0;
}

bool ReplayedLaunch::only_rounds(const Observation& seen, bool has_few_parts) {
  return holds_of_two_runs(seen, [&](std::string_view one, std::string_view other) {
    return differ_by_rounding(one, other, effects().formats, has_few_parts);
  });
}

bool ReplayedLaunch::only_permutes(const Observation& seen) {
  return holds_of_two_runs(seen, hold_same_words);
}

// Amid variation, only NaNs that were not there show the fill.
bool ReplayedLaunch::follows_fill(const Observation& zeroed, const Observation& filled) {
  const Runs& with_zeros = zeroed.as<Runs>();
  const Runs& with_fill = filled.as<Runs>();
  if (!zeroed.varies()) return std::ranges::count(with_fill.distinct, with_zeros.distinct.front()) == 0;
  if (with_fill.variant.launch.shared_fill != nan_fill) return false;
  const std::vector<std::size_t> buffers = buffers_at(compare(zeroed, filled));
  run(with_zeros.variant);
  const Contents before = stage_.contents(buffers);
  run(with_fill.variant);
  return std::ranges::any_of(stage_.contents(buffers), [&](const auto& entry) {
    return has_more_nans(entry.second, before.at(entry.first), effects().formats);
  });
}

bool ReplayedLaunch::still_writes(const Observation& varying, const Observation& changed) {
  const Hashes& after = changed.as<Runs>().distinct.front();
  return std::ranges::all_of(compare(varying, varying),
                             [&](std::size_t i) { return after[i] != at_start_[i]; });
}

// Zero bytes within written values are left alone. Where the launch varies anyway, only a NaN shows the fill.
bool ReplayedLaunch::reads_zeroed_bytes() {
  const std::string zeros(16, '\0');
  const Observation plain = observe({}, 8);
  const Contents from_zeros = stage_.contents(watched_);
  stage_.restore();
  Contents filled = stage_.contents(watched_);
  for (auto& [buffer, bytes] : filled) {
    for (std::size_t at = 0; at < bytes.size(); at += zeros.size()) {
      const std::string_view part = std::string_view(bytes).substr(at, zeros.size());
      if (zeros.starts_with(part)) std::fill_n(&bytes[at], part.size(), static_cast<char>(nan_fill));
    }
  }
  run(plain.as<Runs>().variant, filled);
  return std::ranges::any_of(stage_.contents(watched_), [&](const auto& entry) {
    return changes_written_bytes(from_zeros.at(entry.first), entry.second, plain.varies());
  });
}

std::optional<std::vector<Race>> ReplayedLaunch::races() {
  effects();
  return racecheck(request_.snapshot, aids_, sass_);
}

}  // namespace lastbit::drift
