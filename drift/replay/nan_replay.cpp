#include "drift/replay/nan_replay.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "drift/recorder/values.h"
#include "drift/recording/values.h"
#include "drift/replay/stage.h"
#include "reports/json/json.h"
#include "support/errors.h"
#include "support/worker.h"

namespace lastbit::drift {
namespace {

// The elements of one buffer.
struct Floats {
  hashing::Element element;
  std::string bytes;

  [[nodiscard]] std::size_t width() const { return hashing::layout_of(element).bits / 8; }
  [[nodiscard]] std::size_t size() const { return bytes.size() / width(); }
  [[nodiscard]] std::uint64_t bits(std::size_t i) const {
    std::uint64_t own = 0;
    std::memcpy(&own, &bytes[i * width()], width());
    return own;
  }
  [[nodiscard]] double operator[](std::size_t i) const { return hashing::value_of(element, bits(i)); }
};

// The encodings that a change of the inputs needs.
struct Encodings {
  std::uint64_t sign;
  std::uint64_t one;
  std::uint64_t tiny;  // 2^-12, or the least normal number.
  int fraction_bits;
  std::uint64_t place = 0;  // Tells the element from others, and its buffer by its low two bits.

  explicit Encodings(const Format& format)
      : sign(format.sign_bit()),
        one(lastbit::one(format).bits),
        tiny(static_cast<std::uint64_t>(std::max(format.bias - 12, 1)) << format.fraction_bits),
        fraction_bits(format.fraction_bits) {}
};

// Gives the new bits of an element.
using InputChange = std::uint64_t (*)(double value, std::uint64_t bits, const Encodings& known);

std::uint64_t without_nans(double value, std::uint64_t bits, const Encodings& known) {
  return std::isnan(value) ? known.one : bits;
}
std::uint64_t without_infinities(double value, std::uint64_t bits, const Encodings& known) {
  return std::isinf(value) ? known.one | (bits & known.sign) : bits;
}
std::uint64_t without_zeros(double value, std::uint64_t bits, const Encodings& known) {
  return value == 0 ? known.one : bits;
}
std::uint64_t without_signs(double /*value*/, std::uint64_t bits, const Encodings& known) {
  return bits & ~known.sign;
}
std::uint64_t at_most_one(double value, std::uint64_t bits, const Encodings& known) {
  return std::abs(value) > 1 ? known.one | (bits & known.sign) : bits;
}
std::uint64_t all_tiny(double value, std::uint64_t bits, const Encodings& known) {
  return value == 0 ? bits : known.tiny | (bits & known.sign);
}

std::uint64_t all_zero(double /*value*/, std::uint64_t /*bits*/, const Encodings& /*known*/) { return 0; }
std::uint64_t all_unlike(double /*value*/, std::uint64_t bits, const Encodings& known) {
  return (bits & known.sign) | (known.one + (known.place % 4 << known.fraction_bits)) |
         (hashing::mixed(known.place) >> (64 - known.fraction_bits));
}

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
    if (count_in(output_under({})) == 0)
      throw Undecided("a second run made none at that launch. Is the program seeded?");
    // What it finds of them is not what it makes.
    for (Input& input : inputs_) {
      apply(without_nans, input.floats);
      if (!request_.wants_nans) apply(without_infinities, input.floats);
    }
    const Floats output = output_under({});
    made_ = count_in(output);
    Result result{.id = "replay", .mismatches = made_};
    if (made_ == 0) return result;
    std::size_t first = 0;
    while (!is_wanted(output[first])) ++first;
    result.edit<DriftDetails>().first = first;
    result.witnesses = {witness_at(first, output)};
    result.causes = request_.wants_nans ? causes_of_nans(result.behaviour) : causes_of_infinities();
    return result;
  }

 private:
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

  static void apply(InputChange change, Floats& floats, std::size_t buffer = 0) {
    Encodings known(format_of(floats.element));
    for (std::size_t i = 0; i < floats.size(); ++i) {
      known.place = (4 * i) + (buffer % 4);
      const std::uint64_t bits = change(floats[i], floats.bits(i), known);
      std::memcpy(&floats.bytes[i * floats.width()], &bits, floats.width());
    }
  }

  Floats output_under(InputChange change) {
    Contents replaced;
    for (const Input& input : inputs_) {
      Floats own = input.floats;
      if (change != nullptr) apply(change, own, input.number);
      replaced[input.number] = std::move(own.bytes);
    }
    stage_.run(function_, {.limit = Seconds(60)}, replaced);
    const Input& output = inputs_.front();
    return {output.floats.element, std::move(stage_.contents({output.number}).at(output.number))};
  }

  std::optional<Cause> if_gone(InputChange change, const char* words, CauseKind kind,
                               const std::string& detail) {
    if (count_in(output_under(change)) != 0) return std::nullopt;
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

  std::vector<Cause> causes_of_nans(std::string& behaviour) {
    constexpr CauseKind invalid = CauseKind::invalid_operation;
    if (auto cause = if_gone(without_infinities, "the infinities in its inputs made finite", invalid,
                             "it computes with an infinity, as in inf - inf, 0 * inf or inf / inf")) {
      behaviour = "of an infinity";
      return {*cause};
    }
    if (auto cause = if_gone(without_zeros, "the zeros in its inputs made ones", invalid,
                             "it computes with a zero, as in 0 / 0 or 0 * log(0)"))
      return {*cause};
    const std::optional<Cause> negative =
        if_gone(without_signs, "its inputs made positive", invalid,
                "an operand is negative where it must not be, as in sqrt(-1), log(-1) or pow(-1, 0.5)");
    const std::optional<Cause> large =
        if_gone(at_most_one, "its inputs limited to between -1 and 1", invalid,
                "an operand is out of range, as in acos(1.1) or sqrt(1 - 1.1)");
    if (large && has_large_input()) {
      Cause overflow = *large;
      overflow.kind = CauseKind::overflow;
      overflow.detail =
          "its inputs are so large that a value inside the kernel can overflow, as in exp(100) / exp(100)";
      return {overflow};
    }
    if (negative || large) return {negative ? *negative : *large};
    if (auto cause = if_gone(all_unlike, "no two of its inputs equal", invalid,
                             "a difference is zero, and it computes with that, as in 0 / 0"))
      return {*cause};
    return {};
  }

  std::vector<Cause> causes_of_infinities() {
    const std::string too_large =
        fmt::format("a result is too large for {0}, or a value on the way to it for its format",
                    format_of(inputs_.front().floats.element).name);
    const auto pole = [&](InputChange change, const char* words) {
      return request_.can_divide ? if_gone(change, words, CauseKind::invalid_operation,
                                           "it divides by zero, or takes the logarithm of zero")
                                 : std::nullopt;
    };
    std::optional<Cause> cause = pole(without_zeros, "the zeros in its inputs made ones");
    if (!cause)
      cause = if_gone(at_most_one, "its inputs limited to between -1 and 1", CauseKind::overflow, too_large);
    if (!cause)
      cause = if_gone(all_tiny, "its inputs set to a small magnitude", CauseKind::overflow, too_large);
    if (!cause) cause = pole(all_unlike, "no two of its inputs equal");
    // A huge factor among its arguments spares nothing but zeros.
    if (!cause && count_in(output_under(all_unlike)) == inputs_.front().floats.size())
      cause = if_gone(all_zero, "its inputs set to zero", CauseKind::overflow, too_large);
    return cause ? std::vector{*cause} : std::vector<Cause>{};
  }

  const NanReplayRequest& request_;
  Stage stage_;
  ReplayGpu::Function function_;
  std::vector<Input> inputs_;
  std::uint64_t made_ = 0;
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
            !result.behaviour.empty(),
            result.causes};
  } catch (const Unavailable& error) {
    return {fmt::format("its replay failed: {}", error.what())};
  } catch (const InputError& error) {
    return {error.what()};
  }
}

}  // namespace lastbit::drift
