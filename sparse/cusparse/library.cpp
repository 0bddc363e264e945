#include "sparse/cusparse/library.h"

#include <fmt/core.h>

#include "sparse/reference/problem.h"
#include "support/shared_library.h"
#include "targets/cuda/launch_spy.h"
#include "targets/cuda/toolkit.h"

namespace lastbit::sparse::cusparse {
namespace {

constexpr int execution_failed = 6;
constexpr int not_supported = 10;
constexpr int insufficient_resources = 11;

const SharedLibrary& library() {
  static const SharedLibrary loaded = SharedLibrary::first_of(
      toolkit_library_names("libcusparse"),
      "cuSPARSE was not found; install the CUDA Toolkit, or set CUDA_HOME to where it is");
  return loaded;
}

const void* constant(const Format& format, int zero_or_one) {
  static constexpr float singles[]{0, 1};
  static constexpr double doubles[]{0, 1};
  return format == formats::f32 ? static_cast<const void*>(&singles[zero_or_one]) : &doubles[zero_or_one];
}

}  // namespace

void* function_named(const std::string& name) { return library()[name].address; }

void check(int status, const std::string& name) {
  if (status == 0) return;
  const char* (*text_of)(int) = library()["cusparseGetErrorString"];
  const std::string message = fmt::format("{} answers '{}'", name, text_of(status));
  if (status == not_supported || status == insufficient_resources) throw DoesNotApply(message);
  if (status == execution_failed) throw DeviceFault("lost its GPU: " + message);
  throw Unavailable(message);
}

std::string version() {
  std::array<int, 3> parts{};
  try {
    for (int part = 0; part < 3; ++part) call("cusparseGetProperty", part, &parts.at(part));
  } catch (const Unavailable&) {
    return "";
  }
  return fmt::format("cuSPARSE {}.{}.{}", parts[0], parts[1], parts[2]);
}

void start_on(Target& target) {
  if (!runs_on(target) || !target.library.empty()) return;
  start_launch_spy();
  target.library = version();
}

// It uses the context that is current, and lasts as long as the worker.
void* handle() {
  static void* const created = [] {
    void* made = nullptr;
    call("cusparseCreate", &made);
    return made;
  }();
  return created;
}

Numbers::Numbers(const Format& format)
    : type(format == formats::f32 ? 0 : 1),
      letter(format == formats::f32 ? "S" : "D"),
      zero(constant(format, 0)),
      one(constant(format, 1)) {}

Object csr(const DeviceCsr& a, const Numbers& numbers) {
  return create("cusparseCreateCsr", "cusparseDestroySpMat", {a.offsets, a.indices, a.values}, Size{a.rows},
                Size{a.columns}, Size{a.entries()}, a.offsets.data(), a.indices.data(), a.values.data(),
                index_32, index_32, base_zero, numbers.type);
}

Object vector(const Array& array, const Numbers& numbers) {
  return create("cusparseCreateDnVec", "cusparseDestroyDnVec", {array}, Size{array.count}, array.data(),
                numbers.type);
}

Object dense(const Array& array, int rows, int columns, int order, const Numbers& numbers) {
  return create("cusparseCreateDnMat", "cusparseDestroyDnMat", {array}, Size{rows}, Size{columns},
                Size{order == row_major ? columns : rows}, array.data(), numbers.type, order);
}

}  // namespace lastbit::sparse::cusparse
