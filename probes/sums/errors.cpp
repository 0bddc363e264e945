// Holds results to the bound that any order has, if each operation is right to one ULP of the result's
// format: with k terms that are not zero, ((1 + 2u)^k - 1) times the sum of their magnitudes (Higham,
// Accuracy and Stability of Numerical Algorithms, section 4.2). A plain sum has one operation less.
#include <set>

#include "probes/sums/sums.h"
#include "semantics/exact_sum.h"
#include "semantics/reference.h"
#include "support/hash.h"
#include "support/parallel.h"

namespace lastbit::sums {
namespace {

constexpr std::size_t hostile_count = 2048;
constexpr std::size_t rows_to_repeat = 128;
constexpr unsigned runs_to_compare = 4;

struct Assessment {
  long double exact = 0;
  double used = 0;  // Of its bound.
  bool is_beyond = false;
  bool is_by_flushing = false;
  bool is_exact = true;
  bool loses_special = false;
  bool turns_infinity_to_nan = false;
  bool is_kahans = true;
  bool is_neumaiers = true;
};

// In the result's own format, from first to last.
void try_compensation(Assessment& found, const Trial& trial, matrix_unit::format to) {
  const auto add = [&](long double a, long double b) { return rounded_sum(a, b, to); };
  long double kahan = 0;
  long double carry = 0;
  long double sum = 0;
  long double rest = 0;
  for (std::size_t i = 0; i < trial.a.size(); ++i) {
    if (trial.a[i] == 0 && carry == 0) continue;  // It changes neither sum, and most rows are sparse.
    const long double term = trial.b.empty()
                                 ? trial.a[i]
                                 : matrix_unit::rounded(trial.a[i] * trial.b[i], to, matrix_unit::mode::rn);
    const long double next = add(term, -carry);
    const long double before = std::exchange(kahan, add(kahan, next));
    carry = add(add(kahan, -before), -next);
    const long double old = std::exchange(sum, add(sum, term));
    rest = add(rest, std::abs(old) < std::abs(term) ? add(add(term, -sum), old) : add(add(old, -sum), term));
  }
  found.is_kahans = kahan == trial.got;
  found.is_neumaiers = add(sum, rest) == trial.got;
}

Assessment assess(const Bench& bench, const Trial& trial, bool tries_compensation) {
  const Format& out = bench.out.format;
  const long double least_normal = std::ldexp(1.0L, out.emin());
  const double least_operand = std::ldexp(1.0, bench.in.format.emin());
  ExactSum sum;
  long double size = 0;
  long double flushable = 0;
  double special = 0;
  int count = 0;
  for (std::size_t i = 0; i < trial.a.size(); ++i) {
    const double a = trial.a[i];
    const double b = trial.b.empty() ? 1 : trial.b[i];
    if (a == 0 && std::isfinite(b)) continue;
    if (!std::isfinite(a) || !std::isfinite(b)) {
      special += a * b;
    } else if (a != 0 && b != 0) {
      const long double term = std::abs(static_cast<long double>(a) * b);
      sum.add(a, b);
      size += term;
      flushable +=
          std::min(std::abs(a), std::abs(b)) < least_operand ? term + least_normal : 2 * least_normal;
      ++count;
    }
  }
  Assessment found{special == 0 ? sum.take() : special};
  const int operations = bench.rule.has_products() ? count : std::max(count - 1, 0);
  const long double growth = std::pow(1 + std::ldexp(1.0L, 1 - out.precision()), operations);
  if (special != 0) {
    found.loses_special = std::isfinite(trial.got);
    found.turns_infinity_to_nan =
        std::isinf(special) && std::isnan(trial.got) && size < std::ldexp(1.0L, out.emax() - 2);
  }
  // Some order may overflow.
  if (special != 0 || size * std::min(growth, 4.0L) >= std::ldexp(1.0L, out.emax())) return found;
  const long double underflow =
      bench.rule.has_products() ? count * std::ldexp(growth, out.least_exponent()) : 0;
  const long double bound = ((growth - 1) * size) + underflow;
  const long double error = std::abs(trial.got - found.exact);
  found.is_beyond = !(error <= bound);
  found.is_by_flushing = found.is_beyond && error <= bound + flushable;
  found.used = bound > 0 && std::isfinite(error) ? static_cast<double>(std::min(error / bound, 1e300L)) : 0;
  found.is_exact = trial.got == matrix_unit::rounded(found.exact, range_of(out), matrix_unit::mode::rn);
  if (tries_compensation) try_compensation(found, trial, range_of(out));
  return found;
}

std::uint64_t nearest_bits(const Format& format, long double x) {
  Real exact;
  mpfr_set_ld(exact.get(), x, MPFR_RNDN);
  return round_to(format, exact).value.bits;
}

class ErrorCount {
 public:
  explicit ErrorCount(const Bench& bench) : bench_(bench) {}

  void add(const TermRows& rows) {
    const std::vector<std::uint64_t> got = bench_.run(rows);
    std::vector<Assessment> all(got.size());
    std::vector<Trial> trials(bench_.threads);
    parallel_for(got.size(), bench_.threads, [&](std::uint64_t row, unsigned thread) {
      bench_.read(rows, row, trials[thread]);
      trials[thread].got = bench_.out.value(got[row]);
      all[row] = assess(bench_, trials[thread], is_kahans_ || is_neumaiers_);
      if (!all[row].is_kahans) is_kahans_ = false;
      if (!all[row].is_neumaiers) is_neumaiers_ = false;
    });
    for (std::size_t row = 0; row < all.size(); ++row) {
      const Assessment& one = all[row];
      const auto note = [&](std::uint64_t& count, std::optional<Witness>& first) {
        if (count++ == 0)
          first = witness_of(bench_, rows, row, got[row], nearest_bits(bench_.out.format, one.exact));
      };
      if (one.is_beyond)
        one.is_by_flushing ? note(errors_.subnormal, errors_.first_subnormal)
                           : note(errors_.beyond, errors_.first_beyond);
      if (one.loses_special) note(errors_.lost_specials, errors_.first_lost);
      errors_.bound_used = std::max(errors_.bound_used, one.used);
      errors_.is_exact = errors_.is_exact && one.is_exact;
      errors_.turns_infinity_to_nan = errors_.turns_infinity_to_nan || one.turns_infinity_to_nan;
    }
    errors_.checked += got.size();
    digests_.push_back(hash_of({reinterpret_cast<const char*>(got.data()), got.size() * sizeof got[0]}));
  }

  Errors finish() {
    if (is_kahans_ || is_neumaiers_) errors_.compensation = is_neumaiers_ ? "Neumaier" : "Kahan";
    errors_.digest = hash_of_all(digests_).substr(0, 16);
    return errors_;
  }

 private:
  const Bench& bench_;
  Errors errors_;
  Strings digests_;
  std::atomic<bool> is_kahans_ = true;
  std::atomic<bool> is_neumaiers_ = true;
};

}  // namespace

Witness witness_of(const Bench& bench, const TermRows& rows, std::size_t row, std::uint64_t got,
                   std::uint64_t expected) {
  constexpr std::size_t most_shown = 4;
  constexpr std::size_t most_held = 64;
  Witness witness = make_witness({}, {bench.rule.out, got}, {bench.rule.out, expected});
  Strings terms;
  for (std::size_t i = 0; i < bench.rule.length; ++i) {
    const Value a{bench.rule.in, rows.at(row, i)};
    const Value b{bench.rule.in, bench.rule.has_products() ? rows.at(row, i, true) : 0};
    if (a.is_zero()) continue;
    terms.push_back(bench.rule.has_products()
                        ? fmt::format("a[{0}] = {1} and b[{0}] = {2}", i, number_text(a), number_text(b))
                        : fmt::format("x[{}] = {}", i, number_text(a)));
    if (terms.size() > most_held) continue;
    witness.inputs.push_back(bits_text(a));
    if (bench.rule.has_products()) witness.inputs.push_back(bits_text(b));
  }
  const std::size_t more = terms.size() - std::min(terms.size(), most_shown);
  terms.resize(terms.size() - more);
  witness.text = fmt::format(
      "{}{} gave {}, expected {}", terms.empty() ? "a row of zeros" : join(terms, ", "),
      more != 0 ? fmt::format(" and {}", plural(more, "more term")) : (terms.empty() ? "" : ", among zeros,"),
      full_text({bench.rule.out, got}), full_text({bench.rule.out, expected}));
  return witness;
}

Errors measure_errors(const Bench& bench, std::uint64_t seed) {
  ErrorCount count(bench);
  // Each term alone shows one that is dropped, doubled or narrowed. So the simplest witness comes first.
  for (std::size_t first = 0; first < bench.rule.length; first += bench.rows_at_once()) {
    TermRows rows(bench.rule, std::min<std::size_t>(bench.rows_at_once(), bench.rule.length - first));
    for (std::size_t row = 0; row < rows.size(); ++row)
      rows.set(row, first + row, bench.in.bits(0, 0x5555'5555'5555'5555U), bench.in.bits(0));
    count.add(rows);
  }
  for (std::size_t first = 0; first < hostile_count; first += bench.rows_at_once())
    count.add(hostile_rows(bench, ~seed, first, std::min(bench.rows_at_once(), hostile_count - first)));
  Errors errors = count.finish();

  const TermRows rows = hostile_rows(bench, ~seed, 0, rows_to_repeat);
  std::set<std::vector<std::uint64_t>> outputs;
  for (; errors.runs < runs_to_compare; ++errors.runs) outputs.insert(bench.run(rows));
  errors.distinct = outputs.size();
  return errors;
}

}  // namespace lastbit::sums
