// The recorder's hash kernel, launched without CUPTI so that compute-sanitizer can watch it.
#include <bit>
#include <cstring>
#include <random>

#include "drift/recorder/hash_job.h"
#include "tests/sparse/device_fixture.h"

namespace lastbit::drift::hashing {
namespace {

constexpr Word least_pointer = 0x7f0000000000;
constexpr Word pointer_span = 4096;

Word hash_on_host(std::span<const unsigned char> bytes) {
  Word sum = 0;
  for (std::size_t start = 0; start < bytes.size(); start += 8) {
    Word word = 0;
    std::memcpy(&word, &bytes[start], std::min<std::size_t>(8, bytes.size() - start));
    if (word - least_pointer < pointer_span) word = 0;
    sum += mixed(word + (((start / 8) + 1) * 0x9e3779b97f4a7c15ULL));
  }
  return sum;
}

// Each region ends with its allocation, so the sanitizer sees a read past it.
template <unsigned Capacity>
Strings wrongly_hashed(Device& device, const lastbit::Kernel& kernel) {
  std::mt19937 random(Capacity);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr Word first_position = ring_entries - 3;
  const Buffer ring = device.allocate(ring_entries * sizeof(Entry));
  device.fill(ring.get(), 0, ring_entries * sizeof(Entry));
  const Buffer cursor = device.upload(std::vector{first_position});
  const Buffer accumulators = device.upload(std::vector<Accumulator>(Capacity));
  Job<Capacity> job{{static_cast<Entry*>(ring.get()), static_cast<Word*>(cursor.get())},
                    static_cast<Accumulator*>(accumulators.get()),
                    nullptr,
                    tag_of(7, 0, Phase::after),
                    {},
                    {}};
  std::vector<Buffer> memory;
  std::vector<Word> expected;
  unsigned blocks = 0;
  for (unsigned i = 0; i < Capacity; ++i) {
    const std::size_t offset = i % 2 == 0 ? 0 : random() % 16;
    const std::size_t size = 9 + (random() % (i % 3 == 0 ? 200'000 : 40));
    std::vector<unsigned char> bytes(offset + size);
    for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(random());
    if (i % 4 < 2) std::memcpy(&bytes[offset], &least_pointer, 8);
    memory.push_back(device.upload(bytes));
    expected.push_back(hash_on_host(std::span(bytes).subspan(offset)));
    blocks += 1 + (i % 5);
    job.regions[i] = {
        std::bit_cast<Word>(memory.back().get()) + offset, size, least_pointer, pointer_span, 0, blocks};
  }

  // The second launch relies on the first to have cleared the accumulators.
  for (int launch = 0; launch < 2; ++launch) kernel.launch({blocks, threads_per_block}, job);
  const std::vector<Entry> entries = device.download<Entry>(ring.get(), ring_entries);
  std::vector<int> right(Capacity);
  for (Word position = first_position; position < first_position + (Word{2} * Capacity); ++position) {
    const Entry& entry = entries[position % ring_entries];
    if (entry.hash == expected.at(entry.region()) &&
        entry.tag == sealed(tag_of(7, entry.region(), Phase::after), entry.hash, position))
      ++right[entry.region()];
  }
  Strings wrong;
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
