// A CUDA program for the stand-in driver. Its arguments are a cubin of kernels.cu, and words for what it
// does.
#include <cuda.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <random>

#include "support/files.h"
#include "support/text.h"

namespace {

constexpr std::size_t count = 4096;
constexpr std::size_t bytes = count * sizeof(float);

class Program {
 public:
  Program(const char* cubin, lastbit::Strings words) : words_(std::move(words)) {
    cuInit(0);
    cuModuleLoadData(&module_, lastbit::read_file(cubin).data());
    if (asks("pool")) cuMemAlloc(&pool_, 8 * bytes);
  }

  void run() {
    std::mt19937 random(asks("unseeded") ? std::random_device()() : 1);
    std::vector<float> terms(count);
    for (float& term : terms) term = asks("ones") ? 1 : 1 / static_cast<float>(1 + (random() % 1000));
    const CUdeviceptr x = asks("mapped") ? across_mappings() : allocate();
    CUdeviceptr out = allocate(asks("managed"));
    cuMemcpyHtoD(x, terms.data(), asks("half-written") ? bytes / 2 : bytes);
    if (!asks("unwritten")) cuMemsetD8(out, 0, bytes);
    launch("scale", asks("ones") || asks("half-written") ? allocate() : x, out);
    if (asks("scratch")) launch("add_up", x, allocate(), true);
    if (asks("built")) {
      run_built_graph(x, out);
    } else if (asks("table")) {
      const CUdeviceptr table = allocate();
      launch("store_pointer", out, table);
      launch("add_through", x, table);
    } else {
      launch(words_.front().c_str(), x, out, asks("captured"));
    }
    if (asks("then-race")) launch("racy_sum", x, out);
    if (asks("then-read")) {
      const CUdeviceptr sums = std::exchange(out, allocate());
      cuMemsetD8(out, 0, bytes);
      launch("add_up", sums, out);
    }
    launch("scale", out, x);
    if (asks("managed")) terms.front() = *std::bit_cast<float*>(out);
    if (!asks("managed")) cuMemcpyDtoH(terms.data(), out, bytes);
    std::printf(asks("brief") ? "sum %.2g\n" : "sum %.9g\n", terms.front());
  }

 private:
  [[nodiscard]] bool asks(std::string_view word) const { return lastbit::contains(words_, word); }

  CUdeviceptr allocate(bool is_managed = false) {
    CUdeviceptr address = pool_;
    if (pool_ != 0) return pool_ += bytes;
    is_managed ? cuMemAllocManaged(&address, bytes, 1) : cuMemAlloc(&address, bytes);
    return address;
  }

  // Half of the buffer lies in each of two mappings.
  static CUdeviceptr across_mappings() {
    constexpr std::size_t page = 2 * lastbit::mebibyte;
    const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                   .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start = 0;
    cuMemAddressReserve(&start, 2 * page, page, 0, 0);
    for (const CUdeviceptr address : {start, start + page}) {
      CUmemGenericAllocationHandle handle = 0;
      cuMemCreate(&handle, page, &kind, 0);
      cuMemMap(address, page, 0, handle, 0);
      cuMemSetAccess(address, page, &access, 1);
    }
    return start + page - (bytes / 2);
  }

  CUDA_KERNEL_NODE_PARAMS node(const char* name, CUdeviceptr x, CUdeviceptr out) {
    CUfunction function = nullptr;
    cuModuleGetFunction(&function, module_, name);
    values_ = {x, out};
    return {function, std::string_view(name) == "add_own" ? 1U : 16U, 1, 1, 256, 1, 1, 0, pointers_.data()};
  }

  void launch(const char* name, CUdeviceptr x, CUdeviceptr out, bool is_captured = false) {
    const CUDA_KERNEL_NODE_PARAMS own = node(name, x, out);
    if (is_captured) cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL);
    cuLaunchKernel(own.func, own.gridDimX, 1, 1, own.blockDimX, 1, 1, 0, nullptr, own.kernelParams, nullptr);
    if (!is_captured) return;
    CUgraph graph = nullptr;
    CUgraphExec runnable = nullptr;
    cuStreamEndCapture(nullptr, &graph);
    cuGraphInstantiateWithFlags(&runnable, graph, 0);
    for (int round = 0; round < 2; ++round) cuGraphLaunch(runnable, nullptr);
  }

  // Its last node gets the real output only after the graph is instantiated.
  void run_built_graph(CUdeviceptr x, CUdeviceptr out) {
    CUgraph graph = nullptr;
    CUgraphNode first = nullptr;
    CUgraphNode last = nullptr;
    CUgraphExec runnable = nullptr;
    cuGraphCreate(&graph, 0);
    CUDA_KERNEL_NODE_PARAMS own = node("scale", x, out);
    cuGraphAddKernelNode(&first, graph, nullptr, 0, &own);
    own = node(words_.front().c_str(), x, allocate());
    cuGraphAddKernelNode(&last, graph, &first, 1, &own);
    cuGraphInstantiateWithFlags(&runnable, graph, 0);
    own = node(words_.front().c_str(), x, out);
    cuGraphExecKernelNodeSetParams(runnable, last, &own);
    cuGraphLaunch(runnable, nullptr);
  }

  lastbit::Strings words_;
  CUmodule module_ = nullptr;
  CUdeviceptr pool_ = 0;
  std::array<CUdeviceptr, 2> values_{};
  std::array<void*, 2> pointers_{values_.data(), &values_[1]};
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  Program(argv[1], {argv + 2, argv + argc}).run();
}
