#include "tests/causes/planted_faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "sparse/matrices/random.h"

namespace lastbit::test {
namespace {

// A kernel is a value of x, y and z, and a way to combine the values. K is a seeded odd number.
struct Part {
  std::string fault;
  std::string text;
  bool starts_from_zero = false;
};

const std::vector<Part> values{
    {"", "x * y"},
    {"", "x + y"},
    {"", "x * Real(0.25) + y"},
    {"", "pinned(x * y) - z"},
    {"", "x / Real(8)"},
    {"", "pinned(x * Real(0x1p-60)) * Real(0x1p-40)"},
    {"contraction", "x * y + z"},
    {"contraction", "z - x * Real(K)"},
    {"contraction", "x * y - z * z"},
    {"flush-to-zero", "pinned(pinned(x * Real(0x1p-70)) * Real(0x1p-58)) * Real(0x1p100)"},
    {"flush-to-zero", "pinned(pinned(x * Real(0x1p-124)) - pinned(y * Real(0x1p-124))) * Real(0x1p120)"},
    {"flush-to-zero", "pinned(pinned(x * Real(0x1p-63)) * pinned(y * Real(0x1p-63))) * Real(0x1p110)"},
    {"approximate-division", "x / Real(K)"},
    {"approximate-division", "pinned(x + y) / Real(K * 0.1)"},
    {"approximate-division", "pinned(x / Real(K)) * y"},
};

const std::vector<Part> combinations{
    {"", "b.each_in(n, [&](int i) { p.out[i] = v(i); });"},
    {"", R"(SPARSE_SHARED(Real, s, tile);
         b.each(tile, [&](int i) { s[i] = v(base + i); });
         b.each(tile, [&](int i) { p.out[base + i] = s[(i + K) % tile]; });)"},
    {"", R"(b.each_sum(32, [&](int i, int lane) { return v(base + i * 32 + lane); },
                    [&](int i, Real sum) { p.out[base + i] = sum; });)",
     true},
    {"", R"(b.each_in(n, [&](int i) { p.scratch[i] = v(i); });
         b.each_in(n, [&](int i) { p.out[i] = p.scratch[i ^ K]; });)"},
    {"",
     "b.each(b.threads(), [&](int t) { for (int i = t; i < tile; i += b.threads()) p.out[base + i] = v(base "
     "+ i); });"},
    {"", "b.each_in(n, [&](int i) { b.atomic_add(p.out, i * K % n, v(i), i); });", true},
    {"",
     "b.each_in(n, [&](int i) { if (i < 128) return; p.out[i] = v(i); b.atomic_add(p.out, i % K, Real(1), "
     "i); });",
     true},
    {"", "b.each_in(n, [&](int i) { if (i > 0) p.out[i] = v(i); p.out[0] = 1; });"},
    {"",
     "b.each_in(n, [&](int i) { const Real old = pinned(p.scratch[i]); p.out[i] = p.operands[i] == 0 ? old : "
     "v(i); });"},

    {"atomic-order", "b.each_in(n, [&](int i) { b.atomic_add(p.out, i % K, v(i), i); });", true},
    {"atomic-order", R"(b.each_sum(32, [&](int i, int lane) { return v(base + i * 32 + lane); },
                    [&](int i, Real sum) { b.atomic_add(p.out, i, sum, b.index * 32 + i); });)",
     true},
    {"atomic-order",
     "b.each_in(n, [&](int i) { for (int j = 0; j < 3; ++j) b.atomic_add(p.out, (i + j * K * 101) % n, v(i), "
     "3 * i + j); });",
     true},

    {"launch-shape", R"(SPARSE_SHARED(Real, s, tile);
         b.each(b.threads(), [&](int t) { s[t] = 0; for (int i = t; i < tile; i += b.threads()) s[t] = pinned(s[t] + v(base + i)); });
         b.each(1, [&](int) { for (int t = 0; t < b.threads(); ++t) p.out[base] = pinned(p.out[base] + s[t]); });)",
     true},
    {"launch-shape", R"(b.each_sum(1, [&](int, int lane) {
           Real sum = 0;
           for (int part = lane * b.threads(); part < tile; part += 32 * b.threads())
             for (int i = part; i < least(part + b.threads(), tile); ++i) sum = pinned(sum + v(base + i));
           return sum; }, [&](int, Real sum) { p.out[base] = sum; });)",
     true},

    {"uninitialised-memory", "b.each_in(n, [&](int i) { p.out[i] = p.scratch[i] + v(i); });"},
    {"uninitialised-memory", "b.each_in(n, [&](int i) { if (i != K * 100) p.out[i] = v(i); });"},
    {"uninitialised-memory",
     "b.each_in(n, [&](int i) { const Real own = v(i); p.out[i] = p.scratch[i] > own ? p.scratch[i] : own; "
     "});"},
    {"uninitialised-memory", R"(SPARSE_SHARED(Real, s, tile);
         b.each(tile - K, [&](int i) { s[i] = v(base + i); });
         b.each_sum(32, [&](int i, int lane) { return s[i * 32 + lane]; }, [&](int i, Real sum) { p.out[base + i] = sum; });)",
     true},

    {"data-race", "b.each_in(n, [&](int i) { p.out[i % K] += v(i); });", true},
    {"data-race", "b.each_in(n, [&](int i) { p.out[i % (K * 10)] = v(i); });", true},
    {"data-race", "b.each_in(n, [&](int i) { p.out[i] = v(i) + p.out[(i + tile * K) % n]; });", true},
    {"data-race", R"(SPARSE_SHARED(Real, s, tile);
         b.each(tile, [&](int i) { s[i] = 0; });
         b.each(tile, [&](int i) { s[i] = v(base + i); p.out[base + i] = s[(i + K * 8) % tile]; });)"},
};

class Planter {
 public:
  explicit Planter(std::uint64_t seed) : random_(seed) {}

  Planting plant() {
    planting_.sources.assign(8, fmt::format(R"(#include <sparse/kernels/dialect.h>
using namespace lastbit::sparse;
template <class Real> struct Planted {{ const Real* operands; Real* scratch; Real* out; }};
constexpr int n = {};
)",
                                            planted_size));
    const Strings of_values{"contraction", "flush-to-zero", "approximate-division"};
    const Strings of_combinations{"atomic-order", "launch-shape", "uninitialised-memory", "data-race"};
    for (int i = 0; i < 10; ++i) {
      for (const std::string& fault : of_values) add(fault, "");
      for (const std::string& fault : of_combinations) add("", fault);
      for (int control = 0; control < 3; ++control) add("", "");
    }
    for (const std::string& one : of_values) {
      for (const std::string& other : of_combinations) add(one, other);
    }

    return planting_;
  }

 private:
  const Part& pick(const std::vector<Part>& parts, const std::string& fault) {
    for (;;) {
      const Part& part = parts[random_.below(static_cast<int>(parts.size()))];
      if (part.fault == fault) return part;
    }
  }

  void add(const std::string& value_fault, const std::string& combination_fault) {
    const Part& value = pick(values, value_fault);
    const Part& combination = pick(combinations, combination_fault);
    // A GPU's flags flush and approximate in f32 alone.
    const bool is_wide = (value_fault.empty() || value_fault == "contraction") && random_.below(2) == 0;
    const std::size_t own = planting_.kernels.size() % planting_.sources.size();
    const auto line = [&] { return static_cast<int>(std::ranges::count(planting_.sources[own], '\n')) + 1; };
    PlantedKernel kernel{fmt::format("kernel{}", planting_.kernels.size()),
                         is_wide ? &formats::f64 : &formats::f32,
                         combination.starts_from_zero,
                         {value_fault, combination_fault},
                         own,
                         line()};
    planting_.sources[own] += replaced(
        fmt::format(R"(template <class Real> LASTBIT_INLINE void {0}(const Planted<Real>& p, Block& b) {{
  const int base = b.index * tile;
  const auto v = [&](int i) {{
    const Real x = p.operands[i], y = p.operands[n + i], z = p.operands[2 * n + i];
    return pinned({1});
  }};
  {2}
}}
SPARSE_ENTRY({0}_{3}, {0}, Planted<{4}>)
)",
                    kernel.name, value.text, combination.text, kernel.format->name,
                    is_wide ? "double" : "float"),
        "K", std::to_string(7 + (2 * random_.below(50))));
    kernel.last_line = line();
    std::erase(kernel.faults, "");
    std::ranges::sort(kernel.faults);
    planting_.kernels.push_back(kernel);
  }

  sparse::Random random_;
  Planting planting_;
};

}  // namespace

Planting plant_faults(std::uint64_t seed) { return Planter(seed).plant(); }

}  // namespace lastbit::test
