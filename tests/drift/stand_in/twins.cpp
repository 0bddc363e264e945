#include "tests/drift/stand_in/twins.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <random>

#include <cmath>
#include "drift/recorder/values.h"
#include "listings/elf_file.h"
#include "support/files.h"
#include "tests/drift/host_tally.h"

namespace lastbit::stand_in {
namespace {

using namespace drift::hashing;

unsigned shared_word = 0;

template <class T>
T* pointer_at(const std::string& arguments, std::size_t offset) {
  return std::bit_cast<T*>(record_at<Word>(arguments, offset));
}

template <unsigned Capacity>
void hash(const Job<Capacity>& job, unsigned blocks) {
  const auto post = [&](Word tag, Word value) {
    const Word position = (*job.outbox.cursor)++;
    job.outbox.ring[position % ring_entries] = {sealed(tag, value, position), value};
  };
  for (unsigned i = 0; i < Capacity && (i == 0 || job.regions[i - 1].end_block < blocks); ++i) {
    Region region = job.regions[i];
    if (region.guard != 0 && job.freed[region.guard] != 0) region.size = 0;
    const char* bytes = std::bit_cast<const char*>(region.address);
    if (auto* head = std::bit_cast<CopyHead*>(region.copy); head != nullptr && head->countdown != 0) {
      if (head->countdown == 1)
        std::memcpy(reinterpret_cast<char*>(head + 1) + (region.address % 16), bytes, region.size);
      --head->countdown;
    }
    const Tally own = test::tally_on_host(region, job.space, {bytes, region.size});
    for (unsigned part = 0; part < tally::size && own.words[tally::any_bits] != 0; ++part)
      post(tag_of(1, part, Phase::tally), own.words[part]);
    if (own.words[tally::notes] != 0 && !region.is_scanned)
      post(region.tag | tag_of(0, 0, Phase::note), own.words[tally::notes]);
    post(region.tag, own.words[tally::hash]);
  }
}

// The first instruction of sm_90 code that has one of these opcodes.
struct Instruction {
  Instruction(const std::string& code, std::initializer_list<Word> opcodes) {
    for (std::size_t at = 0; std::ranges::count(opcodes, low & 0xfffU) == 0; at += 16) {
      low = record_at<Word>(code, at);
      high = record_at<Word>(code, at + 8);
    }
  }
  [[nodiscard]] bool is_off() const { return (low >> 12U & 0xfU) == 0xf; }

  Word low = 0;
  Word high = 0;
};

// With STAND_IN_ORDERED, threads happen to arrive in order.
std::vector<unsigned> arrivals(unsigned threads) {
  std::vector<unsigned> order(threads);
  std::iota(order.begin(), order.end(), 0);
  if (environment_variable("STAND_IN_ORDERED").empty())
    std::ranges::shuffle(order, std::mt19937(std::random_device()()));
  return order;
}

void add_atomically(const Function& function, float* place, float term, unsigned block, unsigned thread) {
  constexpr Word float_red = 0x9a6;
  const Instruction red(function.code, {float_red, 0x98e});
  if (red.is_off()) return;
  if ((red.low & 0xfffU) == float_red) return void(*place += term);
  auto operand = std::bit_cast<unsigned>(term);
  if ((red.low >> 32U & 0xffU) == 1)
    operand = (record_at<Word>(function.code, 8) >> 8U & 0xffU) == 0x21 ? thread : block;
  const auto old = std::bit_cast<unsigned>(*place);
  const std::array results{old + operand, std::min(old, operand), std::max(old, operand), 0U, 0U, 0U,
                           old | operand};
  *place = std::bit_cast<float>(results.at(red.high >> 23U & 0x7U));
}

}  // namespace

std::vector<drift::wire::Parameter> parameters_of(const std::string& name) {
  if (name == "lastbit_hash_few") return {{0, sizeof(Job<few_regions>)}};
  if (name == "lastbit_hash_many") return {{0, sizeof(Job<many_regions>)}};
  if (name.starts_with("lastbit_")) return {{0, 8}};
  if (name == "stash") return {{0, 8}, {8, 8}, {16, 8}};
  return {{0, 8}, {8, 8}};
}

bool run_twin(const Function& function, const drift::wire::Shape& shape, const std::string& arguments) {
  const std::string& name = function.name;
  const unsigned width = shape.block[0];
  if (name == "lastbit_hash_few") hash(record_at<Job<few_regions>>(arguments, 0), shape.grid[0]);
  if (name == "lastbit_hash_many") hash(record_at<Job<many_regions>>(arguments, 0), shape.grid[0]);
  if (name == "lastbit_fill_shared") shared_word = record_at<SharedFill>(arguments, 0).word;
  if (name == "lastbit_occupy") pointer_at<Occupation>(arguments, 0)->arrived = shape.grid[0];
  constexpr Word exit_always = 0x794d;
  if (name.starts_with("lastbit_") ||
      (record_at<Word>(function.code, 0) == exit_always && environment_variable("STAND_IN_DEAF").empty()))
    return true;

  auto* x = pointer_at<float>(arguments, 0);
  auto* out = pointer_at<float>(arguments, 8);
  if (name == "add_through") out = *reinterpret_cast<float**>(out);
  if (name == "store_pointer") *reinterpret_cast<float**>(out) = x;
  if (name == "read_shared") *out = x[0] + std::bit_cast<float>(shared_word);
  const std::vector<unsigned> order = arrivals(shape.grid[0] * width);
  if (name == "racy_sum") *out += x[order[0]] + (2 * x[order[1]]);
  for (unsigned i = 0; name == "add_own" && i < 4096; ++i)
    add_atomically(function, &out[i % width], x[i], 0, i % width);
  for (const unsigned i : order) {
    if (name == "scale") x[i] *= 1.1F;
    if (name == "stash") pointer_at<float>(arguments, 16)[i] = x[i];
    if (name == "less_one") out[i] = x[i] - 1;
    if (name == "root") out[i] = std::sqrt(x[i]);
    if (name == "add_up" || name == "add_through")
      add_atomically(function, out + (i % 8), x[i], i / width, i % width);
  }
  // With STAND_IN_FRAGILE, it cannot do without its float atomic.
  return name != "add_up" || environment_variable("STAND_IN_FRAGILE").empty() ||
         (Instruction(function.code, {0x9a6, 0x98e}).low & 0xffffU) == 0x79a6;
}

}  // namespace lastbit::stand_in
