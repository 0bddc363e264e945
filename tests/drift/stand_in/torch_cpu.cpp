// Stands in for libtorch_cpu.so. model.py says when a scope begins and ends.
#include <cstring>
#include <deque>
#include <functional>
#include <numeric>

#include "tests/drift/stand_in/torch.h"

#pragma GCC visibility push(default)
namespace lastbit::stand_in {

// at::RecordFunction, with its name in the first word.
using Scope = std::array<std::int64_t, 43>;
struct Callback {
  Tensor (*start)(const Scope*);
  void (*end)(const Scope*, void*);
  double sampled;
  std::array<bool, 16> wants;
};

// NOLINTBEGIN(misc-use-internal-linkage)
Callback callback{};
std::deque<Scope> scopes;
extern "C" {
std::int64_t nodes = 0;
bool records_gradients = true;

void enter(std::int64_t name, int kind, std::int64_t node) {
  Scope& scope = scopes.emplace_back();
  scope[0] = name;
  scope[96 / 8] = kind;
  scope[200 / 8] = node;
  scope[304 / 8] = 1;
  if (callback.wants.at(kind)) callback.start(&scope);
}

void leave() {
  if (callback.wants.at(scopes.back()[96 / 8])) callback.end(&scopes.back(), nullptr);
  scopes.pop_back();
}
}

void add_callback(Callback given) asm("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
void add_callback(Callback given) { callback = given; }
std::int64_t name(const Scope* scope) asm("_ZNK2at14RecordFunction4nameEv");
std::int64_t name(const Scope* scope) { return scope->front(); }
const char* overload() asm("_ZNK2at14RecordFunction13overload_nameEv");
const char* overload() { return ""; }
std::uint64_t thread() asm("_ZN2at14RecordFunction15currentThreadIdEv");
std::uint64_t thread() { return 1; }
std::int64_t peek() asm("_ZN2at15sequence_number4peekEv");
std::int64_t peek() { return nodes; }
bool is_enabled() asm("_ZN3c108GradMode10is_enabledEv");
bool is_enabled() { return records_gradients; }
// NOLINTEND(misc-use-internal-linkage)

void report_memory(void* /*address*/, std::int64_t /*size*/, std::size_t /*allocated*/,
                   std::size_t /*reserved*/, std::uint16_t /*device*/) {}

Tensor empty_generic(std::span<const std::int64_t> sizes, Allocate* allocate, std::uint64_t /*keys*/,
                     std::int8_t /*type*/, std::uint16_t /*format*/) {
  static std::array<void*, 3> object{};
  object[2] = allocate(std::accumulate(sizes.begin(), sizes.end(), sizeof(float), std::multiplies()));
  return {&object};
}

}  // namespace lastbit::stand_in
#pragma GCC visibility pop
