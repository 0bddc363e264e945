// What a recording knows of the numbers in a buffer.
#pragma once

#include "drift/recording/recording.h"
#include "semantics/format.h"

namespace lastbit::drift {

struct Values : wire::Values, wire::NonFinite {
  [[nodiscard]] bool is_guessed() const { return declared == hashing::Element::unknown; }
  [[nodiscard]] const Format& format() const;
  // The fewest bits of fraction that hold each of its numbers.
  [[nodiscard]] int fraction_bits_used() const;
};

// Under which Recording::values has them.
std::uint64_t key_of_values(std::uint64_t hash, hashing::Element declared);

// Nothing if the buffer holds no floats or only zeros, or if the recording is of version 1.
std::optional<Values> values_before(const Recording& recording, const Slot& slot);
std::optional<Values> values_after(const Recording& recording, const Slot& slot);

// Whether a buffer that it only reads holds floats.
bool has_float_inputs(const Recording& recording, const Event& event);

// The element must be a float.
const Format& format_of(hashing::Element element);
std::uint64_t element_count(const Slot& slot, hashing::Element element);

// The L2 norm of the difference between two buffers, over that of the first.
struct Distance {
  double relative = 0;
  std::optional<double>
      largest;  // Of its elements. It is known only where all is exact, and nothing estimated.
};

// Between what the slots were left with. Nothing unless both hold finite floats, equally many.
std::optional<Distance> distance_between(const Recording& a, const Slot& one, const Recording& b,
                                         const Slot& other);

// "[3, 0, 17]" in a tensor whose shape is known, and otherwise "[51]".
std::string index_text(const Allocation& allocation, std::uint64_t index);
// "f32 [4, 16, 1024]"
std::string shape_text(const Recording& recording, const Slot& slot, hashing::Element element);

}  // namespace lastbit::drift
