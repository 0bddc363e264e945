// Turns what was found of a sum into a result.
#include <bit>

#include "probes/kernels/inputs.h"
#include "probes/sums/sums.h"

namespace lastbit::sums {
namespace {

constexpr std::size_t rows_to_compare = 4096;

// Whether a small term survives the cancellation of two large ones, wherever the three stand.
bool keeps_what_is_absorbed(const Bench& bench) {
  const std::uint32_t length = bench.rule.length;
  const int large = std::min({bench.rule.in->emax(), bench.rule.out->emax(), 60}) - 1;
  const int small = std::max({bench.rule.in->emin(), bench.rule.out->emin(), -60});
  if (length < 3) return false;
  const std::vector<double> results = bench.results(96, [&](TermRows& rows, std::size_t row,
                                                            std::size_t index) {
    const std::size_t first = kernels::random_bits(3, index / 3) % length;
    const std::size_t step = 1 + (kernels::random_bits(4, index / 3) % (length / 3));
    for (const unsigned k : {0, 1, 2})
      bench.set_power(rows, row, (first + ((k + index) % 3 * step)) % length, k == 0 ? small : large, k == 2);
  });
  return std::ranges::count(results, std::ldexp(1.0, small)) == std::ssize(results);
}

struct Account {
  Errors errors;
  std::optional<Model> model;
  std::string behaviour;
  std::string sentence;
};

std::string edge_words(const Bench& bench, const Accumulator& own) {
  Strings parts;
  if (!contains(own.traits, traits::flushes_operands) && !contains(own.traits, traits::flushes_sums))
    parts.emplace_back("subnormals are kept");
  parts.emplace_back(contains(own.traits, traits::keeps_minus_zero) ? "-0 is kept" : "a sum of zeros is +0");
  if (own.rounding == "rz")
    parts.emplace_back(contains(own.traits, traits::saturates) ? "overflow saturates"
                                                               : "overflow gives infinity");
  TermRows rows(bench.rule, 1);
  rows.set(0, 0, quiet_nan(*bench.rule.in).bits, bench.in.bits(0));
  parts.push_back("a NaN gives " + bits_text({bench.rule.out, bench.run(rows).front()}));
  return join(parts, "; ");
}

Account account_of(const Bench& bench, std::uint64_t seed, std::uint64_t rows_to_confirm) {
  Account account{measure_errors(bench, seed)};
  const auto is = [&](const char* behaviour, const std::string& sentence) {
    account.behaviour = behaviour;
    account.sentence = sentence;
    return account;
  };
  if (account.errors.distinct > 1) return is("varying", "It varies from run to run, so it has no one order.");
  const bool has_order_to_show = bench.rule.length > 2;
  if (account.errors.is_exact && has_order_to_show)
    return is("exact", "It is exact: every result is the exact sum, rounded once.");
  if (!account.errors.compensation.empty() && has_order_to_show)
    return is("compensated",
              fmt::format("It is compensated: {}'s method gives all its bits.", account.errors.compensation));
  Search search = find_model(bench, seed, rows_to_confirm);
  if (search.model) {
    account.behaviour =
        fmt::format("{}; {}", words_for(search.model->order), words_for(search.model->accumulator));
    if (bench.rule.kind == RowRule::Kind::mma)
      account.behaviour += "; " + edge_words(bench, search.model->accumulator);
    account.sentence = fmt::format("Its model predicted {} fresh results, bit for bit.",
                                   with_commas(search.model->confirmed));
    account.model = std::move(search.model);
    return account;
  }
  if (keeps_what_is_absorbed(bench))
    return is("compensated",
              "It is compensated, or far wider than its terms: a small term survives large ones that cancel, "
              "wherever they stand.");
  return is("", fmt::format("No model is claimed: {}.", search.trouble));
}

// The bits that it keeps, if they are fewer than its types have.
std::optional<std::string> narrowing_in(const Accumulator& own, const RowRule& rule) {
  if (!own.factors.empty()) return "its operands are narrowed to " + split(own.factors, '.').front();
  const Format* format = find_format(own.format);
  std::uint64_t bits = own.precision.value_or(format == nullptr ? 64 : format->precision());
  for (const std::uint64_t precision : own.precisions) bits = std::min(bits, precision);
  bits = std::min(bits, own.fraction_bits.value_or(64) + 1);
  if (const Format* parts = find_format(own.parts)) bits = std::min<std::uint64_t>(bits, parts->precision());
  if (contains(own.traits, traits::narrow_products))
    bits = std::min<std::uint64_t>(bits, rule.in->precision());
  if (std::cmp_less(bits, rule.out->precision()))
    return fmt::format("it keeps {} of a sum or a product, where {} has {}", plural(bits, "bit"),
                       rule.out->name, rule.out->precision());
  return std::nullopt;
}

void describe(Result& result, const Account& account, std::uint32_t terms) {
  auto& details = result.edit<SumDetails>();
  details.terms = terms;
  result.behaviour = account.behaviour;
  result.exhaustive = false;
  result.runs = account.errors.runs;
  result.distinct = account.errors.distinct;
  if (!account.model) return;
  details.order = account.model->order.text();
  details.accumulator = account.model->accumulator;
  details.confirmed = account.model->confirmed;
}

void add_causes(Result& result, const Account& account, const RowRule& rule) {
  const Errors& errors = account.errors;
  const auto add = [&](CauseKind kind, std::uint64_t count, const std::optional<Witness>& witness,
                       const std::string& detail) {
    if (count == 0) return;
    result.causes.push_back({.kind = kind, .count = count, .detail = detail, .witness = witness});
    if (kind != CauseKind::unknown) result.causes.back().proof = proof::Prediction{count, count, 0};
    result.witnesses.push_back(witness.value());
  };
  const auto narrowing = account.model ? narrowing_in(account.model->accumulator, rule) : std::nullopt;
  // Among subnormals, a narrow sum's errors are as small as those of flushing.
  const bool flushes =
      account.model ? contains(words_for(account.model->accumulator), "flushed") : errors.beyond == 0;
  // A term that is dropped may be a NaN.
  const std::uint64_t dropped = !narrowing && errors.beyond != 0 ? errors.lost_specials : 0;
  const std::uint64_t beyond = errors.beyond + (flushes ? 0 : errors.subnormal) + dropped;
  add(narrowing ? CauseKind::reduced_precision : CauseKind::unknown, beyond,
      errors.beyond != 0 ? errors.first_beyond : errors.first_subnormal,
      narrowing.value_or(std::string("no order of additions in this format could be so far off; a term may "
                                     "be dropped, or added twice") +
                         (rule.kind == RowRule::Kind::matmul
                              ? ". It should compute a times b, which in C++ are both row-major"
                              : "")));
  add(CauseKind::flush_to_zero, flushes ? errors.subnormal : 0, errors.first_subnormal,
      "subnormal terms or sums are taken for zero");
  add(CauseKind::nan_handling, errors.lost_specials - dropped, errors.first_lost,
      "a NaN or an infinity among the terms gives a finite result");
}

}  // namespace

void check_sum(Result& result, const Bench& bench, std::uint64_t seed, std::uint64_t rows_to_confirm) {
  const Account account = account_of(bench, seed, rows_to_confirm);
  const Errors& errors = account.errors;
  describe(result, account, bench.rule.length);
  add_causes(result, account, bench.rule);
  result.edit<SumDetails>().bound_used = errors.bound_used;
  result.checked = errors.checked;
  result.mismatches = errors.beyond + errors.subnormal + errors.lost_specials;
  if (errors.distinct == 1) result.digest = errors.digest;
  const std::string rows =
      fmt::format("{} sampled rows of {}", with_commas(errors.checked), plural(bench.rule.length, "term"));
  result.verdict = result.causes.empty() ? Verdict::pass : Verdict::fail;
  result.summary = fmt::format(
      "{} {}",
      result.causes.empty() ? fmt::format("Within the error bound of {} on {}.", bench.rule.out->name, rows)
                            : fmt::format("Beyond the error bound of {} on {} of {}.", bench.rule.out->name,
                                          with_commas(result.mismatches.value_or(0)), rows),
      account.sentence);
  if (errors.turns_infinity_to_nan)
    result.warnings.emplace_back("An infinite term gives NaN, where a plain sum gives infinity.");
  if (bench.rule.kind != RowRule::Kind::mma) return;
  for (Cause& cause : result.causes) {
    if (cause.kind == CauseKind::reduced_precision)
      cause.allowed_by = "PTX leaves the order and the rounding of a matrix instruction's sums open";
  }
  if (!result.causes.empty() && std::ranges::none_of(result.causes, &std::string::empty, &Cause::allowed_by))
    result.verdict = Verdict::allowed;
  if (!account.model && result.verdict != Verdict::fail) result.verdict = Verdict::inconclusive;
}

void compare_sums(Result& result, const Bench& own, const Bench& other, std::uint64_t seed,
                  std::uint64_t rows_to_confirm) {
  const Account first = account_of(own, seed, rows_to_confirm);
  const Account second = account_of(other, seed, rows_to_confirm);
  describe(result, first, own.rule.length);
  if (second.model) result.edit<SumDetails>().against_order = second.model->order.text();
  std::uint64_t differing = 0;
  for (std::size_t done = 0; done < rows_to_compare; done += own.rows_at_once()) {
    const TermRows rows = hostile_rows(own, seed, done, std::min(own.rows_at_once(), rows_to_compare - done));
    const std::array got{own.run(rows), other.run(rows)};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (are_same(own.out.value(got[0][row]), own.out.value(got[1][row]))) continue;
      // A sparse row says most.
      if (++differing > 256) continue;
      Witness witness = witness_of(own, rows, row, got[0][row], got[1][row]);
      witness.text = replaced(witness.text, ", expected ", ", and the other ");
      if (result.witnesses.empty() || witness.inputs.size() < result.witnesses[0].inputs.size())
        result.witnesses = {witness};
    }
  }
  result.checked = rows_to_compare;
  result.mismatches = differing;
  if (first.errors.distinct == 1 && second.errors.distinct == 1)
    result.digest = first.errors.digest + second.errors.digest;
  const std::string rows =
      fmt::format("{} sampled rows of {}", with_commas(rows_to_compare), plural(own.rule.length, "term"));
  const std::string orders =
      first.model && second.model ? difference_between(first.model->order, second.model->order) : "";
  result.verdict = differing == 0 && orders.empty() ? Verdict::pass : Verdict::fail;
  result.summary = result.verdict == Verdict::pass
                       ? fmt::format("The same bits on {}. {}", rows, first.sentence)
                       : fmt::format("The results differ on {} of {}.", with_commas(differing), rows);
  if (result.verdict == Verdict::pass) return;
  const auto add = [&](CauseKind kind, const std::string& detail) {
    result.causes.push_back({.kind = kind, .detail = detail});
    if (result.causes.size() == 1 && differing != 0) result.causes[0].witness = result.witnesses.at(0);
    if (kind != CauseKind::unknown)
      result.causes.back().proof = proof::Prediction{rows_to_confirm, rows_to_confirm, 0};
  };
  if (!first.model || !second.model) {
    const auto told = [](const Account& one) {
      return one.behaviour.empty() ? "has no model" : "is " + one.behaviour;
    };
    return add(CauseKind::unknown, fmt::format("the first {}, and the second {}", told(first), told(second)));
  }
  if (!orders.empty())
    add(CauseKind::reassociation,
        fmt::format("the first adds {}, and the second {}: {}", words_for(first.model->order),
                    words_for(second.model->order), orders));
  const Accumulator& a = first.model->accumulator;
  const Accumulator& b = second.model->accumulator;
  const auto widths = [](const Accumulator& one) {
    return std::tie(one.format, one.precision, one.factors, one.fraction_bits, one.promoted_to, one.parts);
  };
  const std::string ways = fmt::format("in the first, {}. In the second, {}", words_for(a), words_for(b));
  if (widths(a) != widths(b) || a.precisions.empty() != b.precisions.empty()) {
    add(narrowing_in(a, own.rule) || narrowing_in(b, own.rule) ? CauseKind::reduced_precision
                                                               : CauseKind::excess_precision,
        ways);
  } else if (a.fused != b.fused || a.rounding != b.rounding || a.cut != b.cut) {
    add(a.fused != b.fused ? CauseKind::contraction : CauseKind::rounding_mode, ways);
  } else if (result.causes.empty()) {
    add(CauseKind::unknown,
        fmt::format("they add in one order, but the first has the traits [{}], and the second [{}]",
                    join(a.traits, ", "), join(b.traits, ", ")));
  }
}

}  // namespace lastbit::sums
