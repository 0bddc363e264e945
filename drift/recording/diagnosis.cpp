#include "drift/recording/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include "causes/remedies.h"
#include "drift/recording/sizes.h"
#include "drift/recording/values.h"

namespace lastbit::drift {
namespace {

std::string contents_text(const Slot& slot) {
  return fmt::format("0x{:0{}x}", slot.after, 2 * std::clamp<std::uint64_t>(slot.size, 1, 8));
}

// Whether something that is not recorded wrote the launch's input. New allocations count, since the recorder
// gives them the same contents in every run.
bool starts_unseen(const DifferenceSource& source) {
  return source.start == Start::unseen_writer || source.start == Start::fresh_memory;
}

class SourceExplainer {
 public:
  SourceExplainer(const Recording& a, const Recording& b, const Divergence& divergence,
                  const RepeatEvidence& trials)
      : a_(a), b_(b), divergence_(divergence), trials_(trials), codes_a_(a), codes_b_(b) {}

  std::vector<Result> results() {
    std::vector<Index> kernels;
    bool is_any_confirmed = false;
    for (const DifferenceSource& source : divergence_.sources) {
      const Index kernel = b_.events[source.event.b].kernel;
      const bool is_explained = std::ranges::any_of(replay_of(source).causes, is_confirmed);
      is_any_confirmed = is_any_confirmed || is_explained;
      if (kernel != none && source.reaches_host && source.start == Start::equal_inputs && !is_explained)
        kernels.push_back(kernel);
    }
    codes_b_.prepare(kernels);
    doubts_ = doubts_about(a_, b_, divergence_);
    std::vector<Result> results;
    for (const DifferenceSource& source : divergence_.sources) {
      if (is_any_confirmed && may_be_echo(source)) continue;
      // Where the runs take different ways, much differs that nobody would compare.
      const bool has_gaps = !divergence_.only_in_a.empty() || !divergence_.only_in_b.empty();
      if (!source.reaches_host && has_gaps && std::ranges::any_of(results, is_failure)) continue;
      // A kernel is reported where it starts a difference, not again where it carries one.
      const Result result = source.reaches_host ? reaching_result(source) : contained_result(source);
      const bool is_known =
          std::ranges::any_of(results, [&](const Result& r) { return r.kernel == result.kernel; });
      if (source.start != Start::carried || (!result.causes.empty() && !is_known)) results.push_back(result);
    }
    if (divergence_.first_result && std::ranges::none_of(results, is_failure))
      results.push_back(untraced_result(*divergence_.first_result));
    std::ranges::stable_partition(results, is_failure);
    if (!results.empty() && is_failure(results.front())) add_echoes(results.front().edit<DriftDetails>());
    return results;
  }

 private:
  void add_echoes(DriftDetails& details) const {
    details.echoes = divergence_.echoes;
    const auto source =
        std::ranges::find(divergence_.sources, details.first, [&](const DifferenceSource& own) {
          return std::optional<std::uint64_t>(a_.events[own.event.a].launch);
        });
    if (source != divergence_.sources.end()) details.modules = drift_by_module(a_, b_, divergence_, *source);
  }

  [[nodiscard]] LaunchInRecording launch_of(const DifferenceSource& source, Side side) const {
    if (side == 0)
      return {a_, a_.events[source.event.a], codes_a_, a_.slots[source.output.a], source.helpers[0]};
    return {b_, b_.events[source.event.b], codes_b_, b_.slots[source.output.b], source.helpers[1]};
  }

  [[nodiscard]] bool is_replaced(const DifferenceSource& source) const {
    const Index one = a_.events[source.event.a].kernel;
    const Index other = b_.events[source.event.b].kernel;
    if (one == none || other == none || a_.kernels[one].symbol == b_.kernels[other].symbol) return false;
    // Only what reaches the host is worth disassembling.
    return !source.reaches_host || is_replacement(launch_of(source, 0), launch_of(source, 1));
  }

  [[nodiscard]] Replay replay_of(const DifferenceSource& source) const {
    const auto found = trials_.replays.find(source.event.a);
    return found == trials_.replays.end() ? Replay{} : found->second;
  }

  // Leftovers in a pool, and stale pointers among the arguments, can make a sound launch look like a source.
  [[nodiscard]] bool may_be_echo(const DifferenceSource& source) const {
    const Replay replay = replay_of(source);
    const bool is_in_pool = a_.slots[source.output.a].is_part();
    if (source.start == Start::host_input || replay.varies() ||
        std::ranges::any_of(replay.causes, is_confirmed))
      return false;
    return is_in_pool || (source.has_other_operands && replay.is_steady());
  }

  // Addresses change from run to run, so these bytes would differ even in a sound program.
  [[nodiscard]] bool may_be_addresses(const DifferenceSource& source) const {
    const auto holds = [&](Pair slot) {
      return slot.a != none && (a_.slots[slot.a].holds_addresses() || b_.slots[slot.b].holds_addresses());
    };
    return source.start != Start::carried && (holds(source.output) || holds(source.input));
  }

  [[nodiscard]] Strings unseen_writers() const {
    const Strings spots = blind_spots_of(a_, b_, Hides::writes);
    return spots.empty() ? Strings{std::string(blind::stored_pointers.text)} : spots;
  }

  [[nodiscard]] std::string other_name(const DifferenceSource& source) const {
    return source.other.a != none ? event_name(a_, a_.events[source.other.a])
                                  : event_name(b_, b_.events[source.other.b]);
  }

  [[nodiscard]] bool is_given_other_operands(const DifferenceSource& source) const {
    const Replay replay = replay_of(source);
    if (replay.runs > 0) return source.has_other_operands && replay.is_steady() && replay.causes.empty();
    // So few arguments have no room for stale pointers.
    constexpr std::size_t most_plain_arguments = 64;
    const Event& one = a_.events[source.event.a];
    const Event& other = b_.events[source.event.b];
    return source.has_other_operands && one.operation != 0 && one.kernel != none && other.kernel != none &&
           one.arguments.size() <= most_plain_arguments &&
           a_.kernels[one.kernel].symbol == b_.kernels[other.kernel].symbol;
  }

  [[nodiscard]] std::string what_happened(const DifferenceSource& source) const {
    const Event& event = a_.events[source.event.a];
    const std::string name = event_name(a_, event);
    const std::string input = source.input.a == none ? "" : slot_name(a_, event, a_.slots[source.input.a]);
    switch (source.start) {
      case Start::equal_inputs:
        if (is_given_other_operands(source))
          return fmt::format("the host gave {} other buffers, or the same in another order", name);
        if (event.action == Action::to_host &&
            a_.slots[source.output.a].size != b_.slots[source.output.b].size)
          return fmt::format("{} read {} in the first run, and {} in the second", name,
                             plural(a_.slots[source.output.a].size, "byte"),
                             with_commas(b_.slots[source.output.b].size));
        if (event.action == Action::to_host)
          return fmt::format("{} read a different part of the same memory", name);
        if (is_replaced(source))
          return replacement_text(launch_of(source, 0), launch_of(source, 1)) +
                 ", with a different result from identical inputs";
        return fmt::format("{} got identical inputs and wrote different outputs", name);
      case Start::host_input:
        if (event.action == Action::to_device)
          return fmt::format("the host sent different data to the GPU, in {}", name);
        return fmt::format("the host sent different data to the GPU: {} found it in {}", name, input);
      case Start::fresh_memory:
      case Start::unseen_writer:
        return fmt::format("{} found {} changed by something that is not recorded", name, input);
      case Start::streams:
        return fmt::format("{} shares {} with {} on another stream, in no fixed order", name, input,
                           other_name(source));
      case Start::extra_event:
        return fmt::format("{} found {} written by {}, which only the {} recording has", name, input,
                           other_name(source), source.other.a != none ? "first" : "second");
      case Start::carried: break;
    }
    return fmt::format("{} adds a difference of its own to inputs that differed already", name);
  }

  // Streams may use separate parts of one allocation.
  [[nodiscard]] bool do_streams_use_one_address(const DifferenceSource& source) const {
    const bool is_in_a = source.other.a != none;
    const Recording& own = is_in_a ? a_ : b_;
    const Slot& input = own.slots[is_in_a ? source.input.a : source.input.b];
    return std::ranges::any_of(
        own.slots_of(own.events[is_in_a ? source.other.a : source.other.b]),
        [&](const Slot& slot) { return slot.allocation == input.allocation && slot.offset == input.offset; });
  }

  [[nodiscard]] Cause streams_cause(const DifferenceSource& source) const {
    Cause cause{.kind = CauseKind::data_race,
                .proof = proof::Reading{other_name(source)},
                .detail = what_happened(source),
                .remedy = "make the second stream wait for the first, with an event"};
    const std::optional<proof::Intervention> tried =
        trials_.run_in_turn ? trials_.run_in_turn() : std::nullopt;
    if (!tried) {
      if (do_streams_use_one_address(source)) return cause;
      return {.detail = cause.detail + "; they may use separate parts of it"};
    }
    if (tried->left > 0)
      return {.detail = fmt::format("{}; it still varies with {}", cause.detail, tried->change)};
    cause.proof = *tried;

    return cause;
  }

  [[nodiscard]] std::vector<Cause> causes_of(const DifferenceSource& source, const LaunchInRecording& a,
                                             const LaunchInRecording& b) const {
    const bool is_launch = a.event.kernel != none;
    const auto observed = [&](CauseKind kind) {
      const std::string what = what_happened(source);
      return std::vector{Cause{.kind = kind, .proof = proof::Reading{what}, .detail = what}};
    };
    const auto own_causes = [&] {
      return is_launch ? causes_on_differing_memory(a, b, replay_of(source)) : std::vector<Cause>{};
    };
    if (may_be_addresses(source)) return replay_of(source).varies() ? own_causes() : std::vector<Cause>{};
    switch (source.start) {
      case Start::equal_inputs:
        return is_launch && !is_given_other_operands(source) ? causes_on_equal_memory(a, b, replay_of(source))
                                                             : observed(CauseKind::changed_input);
      case Start::host_input: return observed(CauseKind::changed_input);
      case Start::fresh_memory:
      case Start::unseen_writer: return {unseen_cause()};
      case Start::extra_event: return observed(CauseKind::changed_source);
      case Start::streams: {
        const std::vector<Cause> own = own_causes();
        return own.empty() ? std::vector{streams_cause(source)} : own;
      }
      case Start::carried: break;
    }
    return own_causes();
  }

  [[nodiscard]] Cause unseen_cause() const {
    if (!a_.range.empty() || !b_.range.empty())
      return {
          .detail =
              "the difference may start before the range that was recorded; record from an earlier point"};
    return {.detail =
                "the difference starts where the recorder does not see: " + join(unseen_writers(), "; ")};
  }

  [[nodiscard]] Witness witness_of(const DifferenceSource& source) const {
    const Pair shown = source.measured.a == none ? source.output : source.measured;
    const Slot& before = a_.slots[shown.a];
    const Slot& after = b_.slots[shown.b];
    const Event& owner = *std::ranges::find_if(
        std::span(a_.events).subspan(source.event.a),
        [&](const Event& event) { return shown.a - event.first_slot < event.slot_count; });
    const auto holds = [](const Slot& slot) {
      return slot.size <= 8
                 ? contents_text(slot)
                 : fmt::format("{} with the hash {}", plural(slot.size, "byte"), contents_text(slot));
    };
    const std::optional<Values> was = values_after(a_, before);
    if (const std::optional<Values> now = values_after(b_, after);
        was && now && !was->is_guessed() && !now->is_guessed() &&
        element_count(before, was->element) == element_count(after, now->element)) {
      const std::string name = slot_name(a_, owner, before);
      const bool is_scalar =
          element_count(before, was->element) == 1 && element_count(after, now->element) == 1;
      return {.got = contents_text(after),
              .expected = contents_text(before),
              .text = is_scalar
                          ? fmt::format("{} holds {} in the second run, and {} in the first", name,
                                        full_text({&now->format(), after.after}),
                                        full_text({&was->format(), before.after}))
                          : fmt::format("{}, {}, has the hash {} in the second run, and {} in the first",
                                        name, shape_text(a_, before, was->element), contents_text(after),
                                        contents_text(before))};
    }
    return {.got = contents_text(after),
            .expected = contents_text(before),
            .text = fmt::format("{} holds {} in the second run, and {} in the first",
                                slot_name(a_, owner, before), holds(after),
                                before.size == after.size ? contents_text(before) : holds(before))};
  }

  // A result that says what happened, with no verdict or cause yet.
  [[nodiscard]] Result described(const DifferenceSource& source) const {
    Result result{.id = "diff",
                  .target = "cuda",
                  .evidence = Evidence::measured,
                  .summary = capitalised(what_happened(source)),
                  .mismatches = source.count,
                  .witnesses = {witness_of(source)},
                  .details = DriftDetails{.first = a_.events[source.event.a].launch,
                                          .launches = a_.skipped_launches + a_.launches}};
    add_names_and_size(a_, b_, divergence_, source, result.edit<DriftDetails>());
    if (source.count > 1 && source.start != Start::carried)
      result.summary += fmt::format(", and so for {} more like it", with_commas(source.count - 1));
    const bool blames_other = source.start == Start::extra_event;
    const Recording& owner = blames_other && source.other.a != none ? a_ : b_;
    const Index kernel =
        owner.events[blames_other ? std::min(source.other.a, source.other.b) : source.event.b].kernel;
    if (kernel != none && !starts_unseen(source)) result.kernel = readable_name(owner.kernels[kernel].symbol);
    return result;
  }

  // Sources that reach the host come first, so `has_broken_trace_` is known by now.
  [[nodiscard]] Result contained_result(const DifferenceSource& source) const {
    Result result = described(source);
    auto& details = result.edit<DriftDetails>();
    if (!doubts_.text.empty()) {
      result.summary += fmt::format(". It is not seen to reach the host, but {}.", doubts_.text);
      details.blind_spots = doubts_.blind_spots;
    } else if (has_broken_trace_ ||
               (divergence_.first_result && !blind_spots_of(a_, b_, Hides::writes).empty())) {
      result.summary += ". The host receives different bits, and it could not be traced whether this is why.";
      details.blind_spots = blind_spots_of(a_, b_, Hides::writes);
    } else {
      result.summary += ". The difference stays on the GPU, so it does not affect your results.";
      result.verdict = Verdict::allowed;
      details.reaches_host = false;
    }
    return result;
  }

  Result reaching_result(const DifferenceSource& source) {
    const LaunchInRecording a = launch_of(source, 0);
    const LaunchInRecording b = launch_of(source, 1);
    Result result = described(source);
    auto& details = result.edit<DriftDetails>();
    result.causes = causes_of(source, a, b);
    if (!b.helpers.empty()) result.kernel = readable_name(b.main_kernel().symbol);
    // Its memory was the same, but what the host passed to it was not.
    if (source.start == Start::equal_inputs && b.event.kernel != none && !has_confirmed_cause(result) &&
        std::ranges::count(result.causes, CauseKind::changed_input, &Cause::kind) != 0)
      result.summary = replaced(result.summary, "identical inputs", "different arguments");
    if (result.causes.empty() && may_be_addresses(source)) {
      result.summary +=
          ". That memory holds addresses, which change from run to run, so this may be harmless.";
      details.blind_spots = {std::string(blind::stored_pointers.text)};
      has_broken_trace_ = true;
      return result;
    }
    details.reaches_host = true;
    for (Cause& cause : result.causes) {
      // The host chose other kernels, as an autotuner does.
      if (trials_.is_one_program && cause.kind == CauseKind::changed_source) cause = {.detail = cause.detail};
      if (!cause.witness) cause.witness = result.witnesses.front();
      if (cause.remedy.empty() && b.event.kernel != none)
        cause.remedy = remedy_for(cause.kind, toolchain_of_kernel(b.kernel().symbol, cause.location));
      if (result.location.empty()) result.location = cause.location;
    }
    if (!result.causes.empty() && result.causes.front().kind == CauseKind::unknown) {
      details.blind_spots = starts_unseen(source) ? unseen_writers() : blind_spots_of(a, b);
      has_broken_trace_ = true;
    }
    const bool is_hosts_choice =
        !result.causes.empty() && std::ranges::all_of(result.causes, [](const Cause& cause) {
          return cause.location.empty() &&
                 (cause.kind == CauseKind::changed_input || cause.kind == CauseKind::launch_shape);
        });
    if (trials_.is_one_program && is_hosts_choice && !has_confirmed_cause(result)) result.kernel.clear();
    if (source.follows_host && is_hosts_choice && !has_confirmed_cause(result)) {
      result.summary +=
          ". The CPU had already read different results by then, so this may only be a consequence.";
    } else {
      result.summary += ". The difference reaches data that the CPU reads.";
      result.verdict = Verdict::fail;
    }
    return result;
  }

  [[nodiscard]] Result untraced_result(const DifferenceSource& received) const {
    Result result = described(received);
    result.verdict = Verdict::fail;
    result.kernel.clear();
    result.summary = fmt::format("The host receives different bits from {}, and their source was not found.",
                                 event_name(a_, a_.events[received.event.a]));
    result.causes = {unseen_cause()};
    result.causes.front().witness = result.witnesses.front();
    result.edit<DriftDetails>().reaches_host = true;
    result.edit<DriftDetails>().blind_spots = unseen_writers();
    return result;
  }

  const Recording& a_;
  const Recording& b_;
  const Divergence& divergence_;
  const RepeatEvidence& trials_;
  mutable KernelCodes codes_a_;
  mutable KernelCodes codes_b_;
  Doubts doubts_;
  bool has_broken_trace_ = false;  // A difference reaches the host for no known reason.
};

}  // namespace

std::vector<Result> diagnose(const Recording& a, const Recording& b, const Divergence& divergence,
                             const RepeatEvidence& trials) {
  return SourceExplainer(a, b, divergence, trials).results();
}

}  // namespace lastbit::drift
