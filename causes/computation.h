// What the tracer needs of a computation: that it can be run again with one thing changed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/result.h"

namespace lastbit {

// An array of f32 or f64 bits.
struct Words {
  const Format* format = &formats::f32;
  std::vector<std::uint32_t> halves;  // As they lie in memory.

  [[nodiscard]] bool is_wide() const { return format->width() == 64; }
  [[nodiscard]] std::size_t size() const { return halves.size() / (is_wide() ? 2 : 1); }
  [[nodiscard]] std::uint64_t bits(std::size_t i) const {
    return is_wide() ? halves[2 * i] | (std::uint64_t{halves[(2 * i) + 1]} << 32U) : halves[i];
  }
  [[nodiscard]] Value operator[](std::size_t i) const { return {format, bits(i)}; }
};

enum class Order : std::uint8_t {
  natural,   // Left to the target.
  shuffled,  // Changed on purpose in each run.
  fixed,
};

struct Conditions {
  Strings flags;
  Order threads = Order::natural;
  Order atomics = Order::natural;  // Unless natural, they are applied apart from the threads that make them.
  unsigned shape = 0;              // Of the launches; 0 is the usual one.
  std::uint8_t fresh = 0;          // What memory holds before it is first written.
  bool reuses_analysis = false;
  bool exact_inputs = false;  // Stand-ins for the inputs, on which no operation rounds.
  std::string only;           // If not empty, shuffling and `fresh` apply to this place alone.
};

// What some runs under one set of conditions gave.
struct Observation {
  unsigned runs = 0;
  unsigned distinct = 0;
  std::uint64_t digest = 0;  // Of the first run.
  // The least and the greatest value of each entry.
  std::shared_ptr<const Words> low;
  std::shared_ptr<const Words> high;

  [[nodiscard]] bool varies() const { return distinct > 1; }
};

// Which of the conditions can be changed. Every computation can be run again, with other fresh memory.
struct Abilities {
  bool is_open = false;  // Its threads and atomics can be ordered, and its shape and flags changed.
  bool has_analysis = false;
  bool has_exact_inputs = false;
};

class Computation {
 public:
  virtual ~Computation() = default;
  [[nodiscard]] virtual Abilities abilities() const = 0;
  // Equal conditions give equal schedules wherever the schedule is ours. Throws CompileError.
  virtual Observation observe(const Conditions& conditions, unsigned runs) = 0;
  // Whether places() could read the machine code of a closed computation, so that no atomics means none.
  [[nodiscard]] virtual bool has_read_code() const { return false; }
  // Where a cause of this kind could lie: lines as "file:line", or for uninitialised memory, names of arrays.
  virtual Strings places(CauseKind kind, const Conditions& conditions) = 0;
};

// One cause of a difference, with the first entry that it changes.
struct Finding {
  Cause cause;
  std::size_t entry = 0;
  Value got;
  Value expected;
  // The conditions with and without it, to time its remedy.
  std::optional<std::pair<Conditions, Conditions>> remedy;
};

// Gives the cause the first of the places that could hold it, and says that there are others.
inline void locate(Cause& cause, const Strings& places) {
  if (!places.empty()) cause.location = places.front();
  if (places.size() > 1)
    cause.detail += "; it may also lie at " + join({places.begin() + 1, places.end()}, ", ");
}

// A finding of this kind on the entries where the arrays differ and `counts` holds. Its count may be 0.
template <class Predicate>
Finding finding_between(const Words& expected, const Words& got, CauseKind kind, Predicate counts) {
  Finding finding{{.kind = kind}};
  std::uint64_t count = 0;
  for (std::size_t i = &expected == &got ? 0 : got.size(); i-- > 0;) {
    if (expected.bits(i) == got.bits(i) || !counts(i)) continue;
    ++count;
    finding.entry = i;
  }
  finding.cause.count = count;
  finding.got = got[finding.entry];
  finding.expected = expected[finding.entry];
  return finding;
}

inline Finding finding_between(const Words& expected, const Words& got, CauseKind kind) {
  return finding_between(expected, got, kind, [](std::size_t) { return true; });
}

}  // namespace lastbit
