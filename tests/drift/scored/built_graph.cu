// expect: atomic-order in add_up
// The atomic is in a child of a graph that is built by hand, and its node is changed after instantiation.
#include "common.cuh"

__global__ void add_up(const float* x, float* total) {
  atomicAdd(total, x[global_id()]);  // cause
}

__global__ void halve(float* total) { *total /= 2; }

int main() {
  float* x = zeros(1 << 16);
  float* total = zeros(1);
  cudaGraph_t child = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphNode_t sum = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaGraphCreate(&child, 0);
  cudaGraphCreate(&graph, 0);
  void* arguments[] = {static_cast<void*>(&x), static_cast<void*>(&total)};
  const cudaKernelNodeParams first{reinterpret_cast<void*>(add_up), 256, 256, 0, arguments};
  const cudaKernelNodeParams second{reinterpret_cast<void*>(halve), 1, 1, 0, &arguments[1]};
  cudaGraphAddKernelNode(&sum, graph, nullptr, 0, &first);
  cudaGraphAddKernelNode(&node, child, nullptr, 0, &second);
  cudaGraphAddChildGraphNode(&node, graph, &sum, 1, child);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, nullptr);
  x = on_device(normal(1 << 16));
  cudaGraphExecKernelNodeSetParams(runnable, sum, &first);
  cudaGraphLaunch(runnable, nullptr);
  print(total, 1);
}
