// What was observed in favour of a cause. Its `basis` follows from that, and cannot be written by hand.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace lastbit {

enum class Basis : std::uint8_t { removed, replayed, matched, read_from_code };
inline constexpr auto basis_names =
    std::to_array<std::string_view>({"removed", "replayed", "matched", "static"});

inline std::string name_of(Basis value) { return std::string(basis_names.at(static_cast<unsigned>(value))); }

namespace proof {

// One thing was changed, and the code ran again. It earns `removed` if there was a difference and none is
// left. Both count the same things: inputs, entries or runs that differ.
struct Intervention {
  std::string change;  // "-fmad=false"
  std::uint64_t differed = 0;
  std::uint64_t left = 0;

  bool operator==(const Intervention&) const = default;
};

// The same code ran several times on equal inputs. It earns `replayed` if the outputs vary.
struct Replays {
  std::uint64_t runs = 0;
  std::uint64_t distinct = 0;

  bool operator==(const Replays&) const = default;
};

// Observed results were held against those that the cause predicts, and against those that the plain
// evaluation gives. It earns `matched` if the cause predicts them all and the plain evaluation does not.
struct Prediction {
  std::uint64_t observed = 0;
  std::uint64_t predicted = 0;
  std::uint64_t predicted_plainly = 0;

  bool operator==(const Prediction&) const = default;
};

// Something stands in the code, or in how it was launched, and nothing was tried. It earns `static`.
struct Reading {
  std::string found;  // "FFMA"

  bool operator==(const Reading&) const = default;
};

struct StoredProofReader;

// A stored report that gives a basis without what was observed. Only the reader of reports makes one.
class Stored {
 public:
  [[nodiscard]] Basis basis() const { return basis_; }
  bool operator==(const Stored&) const = default;

 private:
  friend struct StoredProofReader;
  explicit Stored(Basis basis) : basis_(basis) {}

  Basis basis_;
};

}  // namespace proof

using Proof = std::variant<std::monostate, proof::Intervention, proof::Replays, proof::Prediction,
                           proof::Reading, proof::Stored>;

// Nothing, unless the observations earn one.
std::optional<Basis> basis_of(const Proof& proof);

}  // namespace lastbit
