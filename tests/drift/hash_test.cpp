// The recorder's hash kernel, launched without CUPTI so that compute-sanitizer can watch it.
#include <bit>
#include <cstring>
#include <random>

#include <cmath>
#include "drift/recorder/hash_job.h"
#include "tests/drift/host_tally.h"
#include "tests/sparse/device_fixture.h"

namespace lastbit::drift::hashing {
namespace {

constexpr Word least_pointer = 0x7f0000000000;
constexpr Word pointer_span = 4096;

Word hash_on_host(std::string_view bytes) {
  Word sum = 0;
  for (std::size_t start = 0; start < bytes.size(); start += 8) {
    Word word = 0;
    std::memcpy(&word, &bytes[start], std::min<std::size_t>(8, bytes.size() - start));
    if (word - least_pointer < pointer_span) word = 0;
    sum += mixed(word + (((start / 8) + 1) * 0x9e3779b97f4a7c15ULL));
  }
  return sum;
}

// Random bits, or for half of the regions numbers near 1, which a guess can take for floats.
std::string random_contents(std::mt19937& random, std::size_t offset, std::size_t size, bool are_floats) {
  std::string bytes(offset + size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  for (std::size_t at = offset + 3; are_floats && at < bytes.size(); at += 4) bytes[at] = 0x3f;
  if (random() % 2 == 0) std::memcpy(&bytes[offset], &least_pointer, 8);
  return bytes;
}

bool is_close(unsigned part, Word got, const Tally& expected) {
  const auto squares = std::bit_cast<double>(expected.words[tally::squares]);
  if (part > tally::squares || got == expected.words[part]) return got == expected.words[part];
  return !std::isfinite(squares) ||
         std::abs(std::bit_cast<double>(got) - std::bit_cast<double>(expected.words[part])) <=
             (part == tally::squares ? 1e-6 * squares : 1e-10 * std::sqrt(squares));
}

// Each region ends with its allocation, so the sanitizer sees a read past it.
template <unsigned Capacity>
Strings wrongly_hashed(Device& device, const lastbit::Kernel& kernel) {
  std::mt19937 random(Capacity);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr Word first_position = ring_entries - 3;
  const Buffer ring = device.allocate(ring_entries * sizeof(Entry));
  device.fill(ring.get(), 0, ring_entries * sizeof(Entry));
  const Buffer cursor = device.upload(std::vector{first_position});
  const Buffer tallies = device.upload(std::vector<Tally>(Capacity));
  Job<Capacity> job{{static_cast<Entry*>(ring.get()), static_cast<Word*>(cursor.get())},
                    static_cast<Tally*>(tallies.get()),
                    nullptr,
                    {},
                    {}};
  std::vector<Buffer> memory;
  std::vector<Tally> expected;
  Strings wrong;
  unsigned blocks = 0;
  for (unsigned i = 0; i < Capacity; ++i) {
    const std::size_t offset = i % 2 == 0 ? 0 : random() % 16;
    const std::string bytes = random_contents(
        random, offset, 9 + (random() % (random() % 2 == 0 ? 200'000 : 40)), random() % 2 == 0);
    const std::string_view own = std::string_view(bytes).substr(offset);
    memory.push_back(device.upload(std::vector(bytes.begin(), bytes.end())));
    blocks += 1 + (i % 5);
    Region& region = job.regions[i] = {std::bit_cast<Word>(memory.back().get()) + offset,
                                       own.size(),
                                       least_pointer,
                                       pointer_span,
                                       0,
                                       blocks};
    region.tag = tag_of(7, i, Phase::after);
    region.set_element(static_cast<Element>(i % 9));
    region.skips_zeros = random() % 3 == 0;
    expected.push_back(test::tally_on_host(region, {}, own));
    if (!region.skips_zeros && expected.back().words[tally::hash] != hash_on_host(own))
      wrong.emplace_back("the host's hash");
  }

  // The second launch relies on the first to have cleared the tallies.
  for (int launch = 0; launch < 2; ++launch) kernel.launch({blocks, threads_per_block}, job);
  const std::vector<Entry> entries = device.download<Entry>(ring.get(), ring_entries);
  std::vector<int> right(Capacity);
  std::vector<Word> words;
  for (Word position = first_position; entries[position % ring_entries].tag != 0; ++position) {
    const Entry& entry = entries[position % ring_entries];
    if (entry.phase() == Phase::tally) words.push_back(entry.hash);
    if (entry.phase() != Phase::after) continue;
    const Tally& own = expected.at(entry.region());
    bool is_right = entry.hash == own.words[tally::hash] &&
                    entry.tag == sealed(tag_of(7, entry.region(), Phase::after), entry.hash, position) &&
                    words.size() == (own.words[tally::any_bits] == 0 ? 0 : std::size_t{tally::size});
    for (unsigned part = 0; part < words.size() && is_right; ++part)
      is_right = is_close(part, words[part], own);
    right[entry.region()] += is_right ? 1 : 0;
    words.clear();
  }
  for (unsigned i = 0; i < Capacity; ++i) {
    if (right[i] != 2) wrong.push_back(std::to_string(i) + " of " + std::to_string(Capacity));
  }
  return wrong;
}

TEST(GpuHash, IsTheHostsAtAnySizeAlignmentAndNumberOfBlocks) {
  SKIP_UNLESS(test::has_gpu(), "a GPU");
  const Strings wrong = test::with_launcher("cuda", [](sparse::Launcher& launcher) {
    Device& device = *launcher.target.device;
    const std::unique_ptr<lastbit::Module> module = device.load(launcher.target.compiler->compile(
        {read_file("drift/recorder/hash.cu"), {}, {std::filesystem::current_path()}}));
    return joined(wrongly_hashed<few_regions>(device, module->kernel("lastbit_hash_few")),
                  wrongly_hashed<many_regions>(device, module->kernel("lastbit_hash_many")));
  });
  EXPECT_THAT(wrong, test::ElementsAre());
}

}  // namespace
}  // namespace lastbit::drift::hashing
