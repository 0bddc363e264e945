// What the hash kernel makes of a region, computed on the host by one thread.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>
#include <vector>

#include "drift/recorder/values.h"

namespace lastbit::test {

inline drift::hashing::Tally tally_on_host(const drift::hashing::Region& region,
                                           const drift::hashing::AddressSpace& space,
                                           std::string_view bytes) {
  using namespace drift::hashing;
  std::vector<Word> words((bytes.size() / 8) + 1024);
  bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
  Element element = region.element();
  if (element == Element::unknown) {
    std::array<int, guesses> scores{};
    for (unsigned i = 0; i < guesses * threads_per_block; ++i)
      scores.at(i % guesses) +=
          likeness_to(guess(i % guesses), &words[2 * sampled_pair(i / guesses, bytes.size())]);
    element = likeliest(scores.data());
  }
  Share share;
  for (Word i = 0; 8 * i < bytes.size(); ++i) {
    if (!is_float_tensor(region)) add(share, region, space, i, words[i]);
    if (is_float_tensor(region) && i % 2 == 0) share.sum += term_of_pair(i / 2, words[i], words[i + 1]);
  }
  Tally own{};
  Numbers numbers;
  const Word width = layout_of(element).bits / 8;
  for (Word i = 0; is_float(element) && 8 * width * (i - (i % sketch_size)) < bytes.size(); ++i) {
    numbers.sketch = std::bit_cast<double>(own.words[i % sketch_size]);
    add_group(numbers, element, group_at(i), &words[group_at(i) * width]);
    own.words[i % sketch_size] = std::bit_cast<Word>(numbers.sketch);
  }
  Word nan_bits = 0;
  if (numbers.nans > 0)
    std::memcpy(&nan_bits, reinterpret_cast<const char*>(words.data()) + (~numbers.first_nan * width), width);
  const Word small = region.pointer_span == 0 ? words[0] : 0;
  std::ranges::copy(
      std::to_array<Word>({std::bit_cast<Word>(numbers.squares), bytes.size() > 8 ? share.sum : small,
                           numbers.nans, numbers.positive_infinities, numbers.negative_infinities,
                           numbers.first_nan, numbers.first_infinity, numbers.any_bits, share.notes, nan_bits,
                           static_cast<Word>(region.element()) | (static_cast<Word>(element) << 8U)}),
      &own.words[tally::squares]);
  return own;
}

}  // namespace lastbit::test
