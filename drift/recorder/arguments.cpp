#include "drift/recorder/allocations.h"

#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "drift/recorder/driver.h"

namespace lastbit::drift::recorder {
namespace {

// A larger structure nearly always has unused parts, which hold whatever pointers were on the stack.
constexpr std::uint32_t largest_plain_structure = 32;

std::uint64_t word_at(std::string_view bytes, std::uint32_t offset) {
  std::uint64_t word = 0;
  if (offset + sizeof word <= bytes.size()) std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

// Where the system will not say, it is taken to be.
bool is_readable(std::uint64_t address) {
  char byte = 0;
  const iovec into{&byte, 1};
  const iovec from{std::bit_cast<void*>(address), 1};
  const int programs_error = errno;
  const bool is_mapped = process_vm_readv(getpid(), &into, 1, &from, 1, 0) == 1 || errno != EFAULT;
  errno = programs_error;
  return is_mapped;
}

std::optional<wire::Place> place_of(Allocations& allocations, std::uint64_t word, bool is_usable) {
  if (word >> 22U == 0 || word >> 57U != 0 || allocations.is_known(word) || allocations.is_known(word - 1))
    return std::nullopt;
  if (driver().knows(word)) return wire::Place::unknown;
  if (!is_readable(word)) return std::nullopt;
  return is_usable ? wire::Place::host : wire::Place::host_forbidden;
}

}  // namespace

std::string arguments_of(std::span<const wire::Parameter> parameters, void** values, void** extra) {
  std::string bytes;
  if (values != nullptr) {
    if (!parameters.empty()) bytes.reserve(parameters.back().offset + parameters.back().size);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      bytes.resize(parameters[i].offset);
      bytes.append(static_cast<const char*>(values[i]), parameters[i].size);
    }
    return bytes;
  }
  const char* buffer = nullptr;
  std::size_t size = 0;
  for (void** item = extra; item != nullptr && *item != nullptr; item += 2) {
    const auto key = std::bit_cast<std::uintptr_t>(*item);
    if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = static_cast<const char*>(item[1]);
    if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) size = *static_cast<const std::size_t*>(item[1]);
  }
  return buffer == nullptr ? bytes : std::string(buffer, size);
}

std::vector<wire::Stray> strays_among(Allocations& allocations, std::span<const wire::Parameter> parameters,
                                      std::string_view arguments, bool reaches_malloced_memory) {
  std::vector<wire::Stray> strays;
  for (const wire::Parameter parameter : parameters) {
    if (parameter.offset % 8 != 0 || parameter.size > largest_plain_structure) continue;
    for (std::uint32_t at = parameter.offset; at + 8 <= parameter.offset + parameter.size; at += 8) {
      if (const auto place = place_of(allocations, word_at(arguments, at), reaches_malloced_memory))
        strays.push_back({0, at, *place});
    }
  }
  return strays;
}

}  // namespace lastbit::drift::recorder
