#include "drift/replay/nan_replay.h"

#include <fmt/core.h>

#include <cmath>

#include "drift/recording/values.h"
#include "drift/replay/input_changes.h"
#include "listings/sass_infinities.h"
#include "reports/json/json.h"
#include "support/errors.h"
#include "support/worker.h"

namespace lastbit::drift {
namespace {

class NanExperiment {
 public:
  NanExperiment(const NanReplayRequest& request, const Path& aids)
      : request_(request),
        stage_(request.snapshot, aids),
        function_(ReplayGpu::load(stage_.cubin, stage_.snapshot.symbol)) {
    for (const FloatBuffer& buffer : request.buffers) {
      const auto slot = std::ranges::find(stage_.snapshot.slots, buffer.key, &wire::Slot::key);
      if (slot == stage_.snapshot.slots.end() && inputs_.empty())
        throw Undecided("it has other buffers in the second run");
      if (slot == stage_.snapshot.slots.end() ||
          std::ranges::count(inputs_, slot->region, &Input::number) != 0)
        continue;
      inputs_.push_back({&buffer,
                         slot->region,
                         {buffer.element, std::move(stage_.contents({slot->region}).at(slot->region))}});
    }
  }

  Result run() {
    if (count_in(output()) == 0)
      throw Undecided("a second run made none at that launch. Is the program seeded?");
    // What it finds of them is not what it makes.
    for (Input& input : inputs_) {
      input.floats = changed(std::move(input.floats), without_nans);
      if (!request_.wants_nans) input.floats = changed(std::move(input.floats), without_infinities);
    }
    Result result{.id = "replay", .mismatches = 0};
    const Floats own = output();
    if (!describe(own, result)) return result;
    result.causes = request_.wants_nans ? causes_of_nans() : causes_of_infinities(own[first_], result);
    result.behaviour = std::to_string(static_cast<int>(origin_));
    return result;
  }

 private:
  using enum InputChange;

  struct Input {
    const FloatBuffer* buffer;
    std::size_t number;
    Floats floats;
  };

  [[nodiscard]] bool is_wanted(double value) const {
    return request_.wants_nans ? std::isnan(value) : std::isinf(value);
  }

  [[nodiscard]] std::uint64_t count_in(const Floats& floats) const {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < floats.size(); ++i) count += is_wanted(floats[i]) ? 1 : 0;
    return count;
  }

  // False if there are none to describe.
  bool describe(const Floats& floats, Result& result) {
    const std::uint64_t count = count_in(floats);
    if (count == 0) return false;
    result.mismatches = made_ = count;
    first_ = 0;
    while (!is_wanted(floats[first_])) ++first_;
    result.edit<DriftDetails>().first = first_;
    result.witnesses = {witness_at(first_, floats)};
    return true;
  }

  Floats output(InputChange change = InputChange::unchanged, Contents replaced = {}) {
    for (const Input& input : inputs_)
      replaced[input.number] = changed(input.floats, change, input.number).bytes;
    stage_.run(function_, {.limit = Seconds(60)}, replaced);
    const Input& own = inputs_.front();
    return {own.floats.element, std::move(stage_.contents({own.number}).at(own.number))};
  }

  // With finite numbers at those sites too, for this run alone.
  Floats output_with_finite(SassPatch code, std::span<const SassSite> sites) {
    make_finite(code, sites, result_format());
    const ReplayGpu::Function usual =
        std::exchange(function_, ReplayGpu::load(code.cubin(), stage_.snapshot.symbol));
    Floats floats = output();
    function_ = usual;
    return floats;
  }

  Floats output_with_small_arguments() {
    const std::string usual = stage_.arguments;
    make_arguments_small(stage_);
    Floats floats = output();
    stage_.arguments = usual;
    return floats;
  }

  Floats output_without_zero_integers(std::size_t width) {
    std::vector<std::size_t> buffers;
    for (const wire::Slot& slot : stage_.snapshot.slots) {
      if (std::ranges::count(request_.integers, slot.key) != 0) buffers.push_back(slot.region);
    }
    stage_.restore();
    Contents replaced = stage_.contents(buffers);
    for (auto& [buffer, bytes] : replaced) bytes = without_zero_integers(std::move(bytes), width);
    return output(InputChange::unchanged, std::move(replaced));
  }

  [[nodiscard]] const Format& result_format() const { return format_of(inputs_.front().floats.element); }

  [[nodiscard]] std::optional<Cause> if_gone(const Floats& floats, const char* words, CauseKind kind,
                                             const std::string& detail) const {
    if (count_in(floats) != 0) return std::nullopt;
    return Cause{.kind = kind, .proof = proof::Intervention{words, made_, 0}, .detail = detail};
  }

  [[nodiscard]] static std::pair<double, double> range_of(const Floats& floats) {
    std::pair<double, double> range{INFINITY, -INFINITY};
    for (std::size_t i = 0; i < floats.size(); ++i)
      range = {std::min(range.first, floats[i]), std::max(range.second, floats[i])};
    return range;
  }

  [[nodiscard]] Witness witness_at(std::size_t index, const Floats& output) const {
    constexpr std::size_t most_inputs = 6;
    Witness witness{.got = bits_text({&format_of(output.element), output.bits(index)})};
    Strings parts;
    for (const Input& input : inputs_) {
      const Floats& floats = input.floats;
      if (!input.buffer->is_read || floats.size() == 0 || parts.size() == most_inputs) continue;
      if (floats.size() == output.size() || floats.size() == 1) {
        const std::size_t own = floats.size() == 1 ? 0 : index;
        witness.inputs.push_back(bits_text({&format_of(floats.element), floats.bits(own)}));
        parts.push_back(fmt::format("{} holds {:.6g}{}", input.buffer->name, floats[own],
                                    floats.size() == 1 ? "" : " at that index"));
      } else {
        const auto [least, most] = range_of(floats);
        parts.push_back(fmt::format("{} ranges from {:.6g} to {:.6g}", input.buffer->name, least, most));
      }
    }
    witness.text = fmt::format("{}{}{}", request_.wants_nans ? "NaN" : fmt::format("{}", output[index]),
                               parts.empty() ? "" : "; ", join(parts, "; "));
    return witness;
  }

  // Whether an exponential or a square of some input could overflow.
  [[nodiscard]] bool has_large_input() const {
    return std::ranges::any_of(inputs_, [&](const Input& input) {
      const auto [least, most] = range_of(input.floats);
      const double limit = input.floats.element == hashing::Element::f16 ? 11 : 40;
      return input.buffer->is_read && std::max(most, -least) > limit;
    });
  }

  std::vector<Cause> causes_of_nans() {
    constexpr CauseKind invalid = CauseKind::invalid_operation;
    if (auto cause = if_gone(output(without_infinities), "the infinities in its inputs made finite", invalid,
                             "it computes with an infinity, as in inf - inf, 0 * inf or inf / inf")) {
      origin_ = NanOrigin::infinite_input;
      return {*cause};
    }
    if (auto cause = if_gone(output(without_zeros), "the zeros in its inputs made ones", invalid,
                             "it computes with a zero, as in 0 / 0 or 0 * log(0)"))
      return {*cause};
    const std::optional<Cause> negative =
        if_gone(output(without_signs), "its inputs made positive", invalid,
                "an operand is negative where it must not be, as in sqrt(-1), log(-1) or pow(-1, 0.5)");
    const std::optional<Cause> large =
        if_gone(output(at_most_one), "its inputs limited to between -1 and 1", invalid,
                "an operand is out of range, as in acos(1.1) or sqrt(1 - 1.1)");
    if (large && has_large_input()) {
      Cause overflow = *large;
      overflow.kind = CauseKind::overflow;
      overflow.detail =
          "its inputs are so large that a value inside the kernel can overflow, as in exp(100) / exp(100)";
      return {overflow};
    }
    if (negative || large) return {negative ? *negative : *large};
    if (auto cause = if_gone(output(all_unlike), "no two of its inputs equal", invalid,
                             "a difference is zero, and it computes with that, as in 0 / 0"))
      return {*cause};
    return {};
  }

  // The constants that are meant go first and stay finite, since a change of the inputs can also stop a mask
  // from applying, and a kernel with a mask can also overflow.
  std::vector<Cause> causes_of_infinities(double infinity, Result& result) {
    const bool follows_sign = output(negated)[first_] == -infinity;
    const std::optional<Cause> at_end = pole_at_an_end(infinity);
    const std::string text = stage_.sass();
    SassPatch code(stage_.cubin, stage_.snapshot.symbol, read_sass_effects(text).architecture);
    const SassInfinities constants = read_sass_infinities(text, code, result_format());
    make_finite(code, constants.meant, result_format());
    function_ = ReplayGpu::load(code.cubin(), stage_.snapshot.symbol);
    make_arguments_finite(stage_, result_format());
    if (const Floats finite = output(); !describe(finite, result)) {
      if (at_end) return {*at_end};
      if (follows_sign) {
        return {{.kind = CauseKind::changed_input,
                 .proof =
                     proof::Intervention{"finite numbers for its infinite constants and arguments", made_, 0},
                 .detail = "it multiplies by an infinity, such as the host's reciprocal of zero"}};
      }
      // Unless the large number is stored in its place, what was changed may have been a count or a bit mask.
      origin_ = std::abs(finite[first_]) > 64 ? NanOrigin::constant : NanOrigin::maybe_constant;
      return {};
    }
    if (const std::optional<Cause> cause = pole_or_overflow(code, constants.logarithm_poles, at_end))
      return {*cause};
    if (!constants.doubtful.empty() && count_in(output_with_finite(code, constants.doubtful)) == 0)
      origin_ = NanOrigin::maybe_constant;
    return {};
  }

  // A library may return a constant at a pole, as a mask does. But only at a pole does the result grow on the
  // way there.
  std::optional<Cause> pole_at_an_end(double infinity) {
    const Floats near = output(near_ends);
    const bool grows =
        near[first_] * infinity > 0 && std::abs(near[first_]) > 1.2 * std::abs(output(far_from_ends)[first_]);
    if (!grows) return std::nullopt;
    return if_gone(near, "its inputs of 0, 1 and -1 moved a little", CauseKind::invalid_operation,
                   "an input lies exactly where its function is infinite, as in atanh(1) or log1p(-1)");
  }

  std::optional<Cause> pole_or_overflow(const SassPatch& code, std::span<const SassSite> logarithm_poles,
                                        const std::optional<Cause>& at_end) {
    const auto pole = [&](const Floats& floats, const char* words) {
      return if_gone(floats, words, CauseKind::invalid_operation,
                     "it divides by zero, or takes the logarithm of zero");
    };
    const auto overflow = [&](const Floats& floats, const char* words) {
      return if_gone(floats, words, CauseKind::overflow,
                     fmt::format("a result is too large for {}, or a value on the way to it for its format",
                                 result_format().name));
    };
    const bool has_poles = request_.can_divide || !logarithm_poles.empty();
    std::optional<Cause> cause;
    if (has_poles) cause = pole(output(without_zeros), "the zeros in its inputs made ones");
    if (!cause && !logarithm_poles.empty()) {
      cause = if_gone(output_with_finite(code, logarithm_poles), "a finite number for the logarithm of zero",
                      CauseKind::invalid_operation, "it takes the logarithm of zero");
    }
    if (!cause) cause = at_end;
    if (!cause) cause = overflow(output(at_most_one), "its inputs limited to between -1 and 1");
    if (!cause) cause = overflow(output(all_tiny), "its inputs set to a small magnitude");
    if (!cause && has_poles) cause = pole(output(all_unlike), "no two of its inputs equal");
    if (!cause)
      cause = overflow(output_with_small_arguments(), "the large numbers among its arguments made small");
    // The width of an integer is not recorded.
    for (const std::size_t width : {8, 4}) {
      if (!cause && has_poles && !request_.integers.empty())
        cause = pole(output_without_zero_integers(width), "the zeros among its integer inputs made ones");
    }
    if (cause) return cause;
    // A divisor of zero that is in no buffer turns zeros into NaNs, and a huge factor spares nothing but
    // zeros.
    const Floats of_zeros = output(all_zero);
    if (std::isnan(of_zeros[first_]))
      return request_.can_divide ? if_gone(of_zeros, "its inputs set to zero, which gives 0 / 0",
                                           CauseKind::invalid_operation, "it divides by zero")
                                 : std::nullopt;
    return overflow(of_zeros, "its inputs set to zero");
  }

  const NanReplayRequest& request_;
  Stage stage_;
  ReplayGpu::Function function_;
  std::vector<Input> inputs_;
  std::uint64_t made_ = 0;
  std::size_t first_ = 0;
  NanOrigin origin_ = NanOrigin::computed;
};

std::string examine_nans(const NanReplayRequest& request, const Path& aids) {
  try {
    return to_json({.results = {NanExperiment(request, aids).run()}});
  } catch (const Undecided& error) {
    return to_json({.results = {{.id = "replay", .summary = error.what()}}});
  }
}

}  // namespace

NanReplay replay_for_nans(const NanReplayRequest& request, const Path& aids) {
  try {
    const Result result =
        report_from_json(answer_of_worker({named<examine_nans>, request, aids}), "a replay").results.at(0);
    return {result.summary,
            result.mismatches.value_or(0),
            result.as<DriftDetails>().first.value_or(0),
            result.witnesses.empty() ? Witness{} : result.witnesses.front(),
            static_cast<NanOrigin>(result.behaviour.empty() ? 0 : std::stoi(result.behaviour)),
            result.causes};
  } catch (const Unavailable& error) {
    return {fmt::format("its replay failed: {}", error.what())};
  } catch (const InputError& error) {
    return {error.what()};
  }
}

}  // namespace lastbit::drift
