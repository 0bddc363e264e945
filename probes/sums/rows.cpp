#include "probes/sums/rows.h"

#include <bit>

#include "probes/functions/measurement.h"
#include "support/parallel.h"

namespace lastbit::sums {
namespace {

constexpr std::size_t rows_a_task = 64;

void for_each_row(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& body) {
  parallel_for((count + rows_a_task - 1) / rows_a_task, threads, [&](std::uint64_t task, unsigned) {
    for (std::size_t row = task * rows_a_task; row < std::min(count, (task + 1) * rows_a_task); ++row)
      body(row);
  });
}

class RowMaker {
 public:
  RowMaker(const Bench& bench, TermRows& rows, std::size_t row, std::uint64_t seed)
      : in_(bench.in),
        out_(bench.out.format),
        rows_(rows),
        row_(row),
        length_(bench.rule.length),
        has_products_(bench.rule.has_products()),
        seed_(seed) {}

  void make(unsigned kind) {
    const int top = std::min(out_.emax(), (has_products_ ? 2 : 1) * in_.format.emax());
    const int bottom = std::max(out_.emin(), (has_products_ ? 2 : 1) * in_.format.emin());
    const int middle = std::min(top - 4, 24) - below(8);
    const unsigned few = 2 + below(5);
    switch (kind % 16) {
      case 0: return dense(0, 3);
      case 1: return dense(middle - 6, 1 + below(24));
      case 2: return dense(0, 1, false);
      case 3: return cancelling(length_ / 2, middle - 6, 1 + below(12));
      case 4: return cancelling(1 + below(4), middle, 1 + below(40));
      case 5: return cancelling(1 + below(16), middle, 1 + below(24));
      case 6: return scatter(few, middle, 2 + below(60));
      case 7: return scatter(few, middle, 2 + below(26), 16);
      case 8: return scatter(8 + below(40), middle, 2 + below(30), 16);
      case 9: return scatter(2 + below(2), 2, 1 + below(16));
      case 10: return scatter(few, bottom + 4 - below(16), 1 + below(30));
      case 11: return scatter(2 + below(30), bottom - below(24), 1 + below(12), 16);
      case 12: return scatter(few, top - below(2), 1 + below(3));
      case 13: return any_bits(few);
      case 14: return specials(few);
      default: return zeros();
    }
  }

 private:
  std::uint64_t next() { return kernels::random_bits(seed_, drawn_++); }
  int below(unsigned end) { return static_cast<int>((next() >> 32U) * end >> 32U); }

  // Many a fraction is short, so that there are ties. The term is positive unless it `has_sign`.
  std::pair<std::uint64_t, std::uint64_t> term(int exponent, bool has_sign = true) {
    const std::uint64_t one = next();
    const auto fraction = [&](std::uint64_t bits) { return is_short_ ? bits & (~0ULL << 62U) : bits; };
    const bool is_negative = has_sign && one % 2 != 0;
    if (!has_products_) return {in_.bits(exponent, fraction(one), is_negative), 0};
    const int first = (exponent / 2) + static_cast<int>(one / 2 % 5) - 2;
    return {in_.bits(first, fraction(one), is_negative), in_.bits(exponent - first, fraction(next()))};
  }

  // Places are often neighbours, which one step of a matrix unit adds.
  std::size_t place(unsigned window) {
    return window == 0 ? below(length_) : (start_ + below(2 * window)) % length_;
  }

  void dense(int exponent, int spread, bool has_sign = true) {
    const int lower = has_sign ? 0 : std::max(0, static_cast<int>(std::bit_width(length_)) + 3 - out_.emax());
    for (std::size_t i = 0; i < length_; ++i)
      std::apply([&](auto... bits) { rows_.set(row_, i, bits...); },
                 term(exponent - lower - below(spread), has_sign));
  }

  void scatter(unsigned count, int exponent, int spread, unsigned window = 0) {
    for (unsigned i = 0; i < count; ++i) {
      const auto [a, b] = term(exponent - (i == 0 ? 0 : below(spread)));
      rows_.set(row_, place(window), a, b);
    }
  }

  // The exact sum is small, so even a narrow result shows each rounding.
  void cancelling(unsigned pairs, int exponent, int spread) {
    std::vector<std::uint32_t> places(pairs >= length_ / 2 ? length_ : 0);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const std::size_t other = below(i + 1);
      places[i] = std::exchange(places[other], i);
      if (other == i) places[i] = i;
    }
    const unsigned window = below(2) * 16;
    if (places.empty()) scatter(1 + below(4), exponent - below(30), spread, window);
    for (std::size_t i = 0; i < std::min(pairs, length_ / 2); ++i) {
      const auto [a, b] = term(exponent - below(spread));
      rows_.set(row_, places.empty() ? place(window) : places[2 * i], a, b);
      rows_.set(row_, places.empty() ? place(window) : places[(2 * i) + 1], negated(a), b);
    }
  }

  [[nodiscard]] std::uint64_t negated(std::uint64_t bits) const {
    return bits == 0 && !in_.format.has_minus_zero() ? 0 : bits ^ in_.format.sign_bit();
  }

  void any_bits(unsigned count) {
    const std::uint64_t mask = in_.format.mask() >> in_.format.padding << in_.format.padding;
    for (unsigned i = 0; i < count; ++i) {
      const std::uint64_t a = next() & mask;
      const std::uint64_t b = next() & mask;
      rows_.set(row_, place(16), a, b);
    }
  }

  void specials(unsigned count) {
    const Format& format = in_.format;
    scatter(count, 0, 4);
    for (int left = 1 + below(2); left > 0; --left) {
      const std::uint64_t a =
          (format.has_infinity() && below(4) != 0 ? infinity(format, below(2) == 0) : quiet_nan(format)).bits;
      const std::uint64_t b = below(4) == 0 ? 0 : in_.bits(0);
      rows_.set(row_, place(16), a, b);
    }
  }

  void zeros() {
    for (std::size_t i = 0; i < length_; ++i) rows_.set(row_, i, negated(0), in_.bits(0));
    if (below(2) == 0) cancelling(1, 0, 1);
    if (const int least = in_.format.least_exponent(); below(2) == 0) {
      const bool is_negative = below(2) == 0;
      rows_.set(row_, place(0), in_.bits(least + below(3), 0, is_negative), in_.bits(is_short_ ? 0 : least));
    }
  }

  const Codec& in_;
  const Format& out_;
  TermRows& rows_;
  std::size_t row_;
  std::uint32_t length_;
  bool has_products_;
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
  bool is_short_ = below(3) == 0;
  std::size_t start_ = below(length_);
};

}  // namespace

Codec::Codec(const Format& own) : format(own), largest_(largest(own).magnitude()) {
  if (own.bytes() == 1 || own == formats::f16) {
    for (std::uint64_t bits = 0; bits <= own.mask(); ++bits) table_.push_back(number_of({&own, bits}));
  }
}

double Codec::value(std::uint64_t bits) const {
  if (!table_.empty()) return table_[bits];
  if (format.bytes() == 8) return std::bit_cast<double>(bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(format.bytes() == 2 ? bits << 16U : bits));
}

std::uint64_t Codec::bits(int exponent, std::uint64_t fraction, bool is_negative) const {
  const int shift = std::clamp(format.emin() - exponent, 0, format.fraction_bits);
  const std::uint64_t significand =
      ((std::uint64_t{1} << format.fraction_bits) | (fraction >> (64 - format.fraction_bits))) >> shift;
  const auto binades =
      static_cast<std::uint64_t>(std::clamp(exponent - format.emin(), 0, 1 << format.exponent_bits));
  return (std::min((binades << format.fraction_bits) + significand, largest_) << format.padding) |
         (is_negative ? format.sign_bit() : 0);
}

TermRows::TermRows(const RowRule& rule, std::size_t count)
    : bytes_(rule.in->bytes()),
      stride_(((rule.length * bytes_) + 63) / 64 * 64),
      a_(count * stride_, '\0'),
      b_(rule.has_products() ? a_.size() : 0, '\0') {}

std::vector<std::uint64_t> Bench::run(const TermRows& rows) const {
  const TimeoutScope timed(heartbeat_);
  const std::string bytes = subject_.run(rows.operands());
  std::vector<std::uint64_t> all(rows.size());
  for (std::size_t row = 0; row < all.size(); ++row)
    all[row] = kernels::load(bytes.data(), rule.out->bytes(), row);
  heartbeat_.advance(all.size());
  return all;
}

std::size_t Bench::rows_at_once() const {
  return std::clamp<std::size_t>((std::size_t{1} << 22U) / rule.length, 128, 1U << 17U);
}

std::vector<double> Bench::results(
    std::size_t count, const std::function<void(TermRows&, std::size_t, std::size_t)>& make) const {
  std::vector<double> all;
  while (all.size() < count) {
    TermRows rows(rule, std::min(rows_at_once(), count - all.size()));
    for_each_row(rows.size(), threads, [&](std::size_t row) { make(rows, row, all.size() + row); });
    for (const std::uint64_t bits : run(rows)) all.push_back(out.value(bits));
  }
  return all;
}

void Bench::set_power(TermRows& rows, std::size_t row, std::size_t term, int exponent,
                      bool is_negative) const {
  const int first = rule.has_products() ? exponent / 2 : exponent;
  rows.set(row, term, in.bits(first, 0, is_negative), in.bits(exponent - first));
}

void Bench::read(const TermRows& rows, std::size_t row, Trial& trial) const {
  trial.a.resize(rule.length);
  trial.b.resize(rule.has_products() ? rule.length : 0);
  for (std::size_t i = 0; i < trial.a.size(); ++i) trial.a[i] = in.value(rows.at(row, i));
  for (std::size_t i = 0; i < trial.b.size(); ++i) trial.b[i] = in.value(rows.at(row, i, true));
}

TermRows hostile_rows(const Bench& bench, std::uint64_t seed, std::uint64_t first, std::size_t count) {
  TermRows rows(bench.rule, count);
  for_each_row(count, bench.threads, [&](std::size_t row) {
    RowMaker(bench, rows, row, kernels::random_bits(seed, first + row)).make(first + row);
  });
  return rows;
}

}  // namespace lastbit::sums
