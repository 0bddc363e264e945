// Puts hash kernels around the nodes that a program adds to a graph by hand, and keeps those of any node in
// step when the program changes it. A captured node has its hash kernels from the start.
#pragma once

#include <bit>

#include "drift/recorder/recorder.h"

namespace lastbit::drift::recorder {

// What a node does; nothing if it neither reads nor writes device memory itself.
std::optional<Work> work_of(Recorder& recorder, const CUgraphNodeParams& node);

// Any thread may call it.
class Graphs {
 public:
  explicit Graphs(Recorder& recorder) : recorder_(recorder) {}

  // Without a node, only an edge was added.
  void added(CUgraph graph, CUgraphNode node = nullptr);
  // The body of a conditional node or of a child node, which runs as part of that node's graph.
  void nested(CUgraph body, CUgraphNode node);
  void destroyed(CUgraph graph);
  void destroyed(CUgraphNode node);

  // To be called before the driver reads the graph, to run it or to copy it.
  void watch(CUcontext context, CUgraph graph);
  // Without `work`, the node itself has changed. With it, only its copy in that executable graph has.
  void changed(CUcontext context, CUgraphNode node, CUgraphExec executable = nullptr,
               std::optional<Work> work = {});

 private:
  struct Node {
    CUgraphNode handle;
    CUgraphNode before = nullptr;
    CUgraphNode after = nullptr;
    bool is_new = true;
  };
  struct Graph {
    std::uint32_t capture = 0;
    bool is_changed = false;
    std::vector<Node> nodes;
    std::vector<CUgraph> bodies;
  };

  void surround(CUcontext context, CUgraph graph, std::uint32_t capture, Node& node);
  std::optional<Watch> watch_node(CUcontext context, const Lane& lane, CUgraphNode node, Work work);

  Recorder& recorder_;
  std::recursive_mutex mutex_;
  std::map<CUgraph, Graph> graphs_;
  std::map<CUgraphNode, CUgraph> owners_;
  std::uint32_t captures_ = 1U << 30U;  // Beyond those that the driver numbers.
};

// It has no size if it involves a CUDA array, which is noted as a blind spot.
template <class Box>
Copy copy_of(Recorder& recorder, const Box& box) {
  const bool to_array = box.dstMemoryType == CU_MEMORYTYPE_ARRAY;
  if (to_array || box.srcMemoryType == CU_MEMORYTYPE_ARRAY) {
    recorder.journal.add_blind_spot(to_array ? blind::textures : blind::arrays);
    return {};
  }
  if (box.WidthInBytes == 0 || box.Height == 0) return {};
  const auto start = [](CUmemorytype type, const void* on_host, CUdeviceptr on_device) -> std::uint64_t {
    return type == CU_MEMORYTYPE_HOST ? std::bit_cast<std::uint64_t>(on_host) : on_device;
  };
  std::uint64_t source =
      start(box.srcMemoryType, box.srcHost, box.srcDevice) + (box.srcY * box.srcPitch) + box.srcXInBytes;
  std::uint64_t destination =
      start(box.dstMemoryType, box.dstHost, box.dstDevice) + (box.dstY * box.dstPitch) + box.dstXInBytes;
  const bool reads = recorder.allocations.is_on_device(source);
  std::uint64_t rows = box.Height - 1;
  if constexpr (requires { box.Depth; }) {
    source += box.srcZ * box.srcHeight * box.srcPitch;
    destination += box.dstZ * box.dstHeight * box.dstPitch;
    rows += (box.Depth - 1) * (reads ? box.srcHeight : box.dstHeight);
  }
  return {destination, source, (rows * (reads ? box.srcPitch : box.dstPitch)) + box.WidthInBytes, rows > 0};
}

template <class Parameters>
wire::Shape shape_of(const Parameters& p) {
  return {{p.gridDimX, p.gridDimY, p.gridDimZ}, {p.blockDimX, p.blockDimY, p.blockDimZ}, p.sharedMemBytes};
}

template <class Node>
Launch launch_of(const Node& node) {
  Launch launch{node.func, {shape_of(node)}, node.kernelParams, node.extra};
  if constexpr (requires { node.kern; }) {
    if (node.func == nullptr) launch.function = reinterpret_cast<CUfunction>(node.kern);
  }
  return launch;
}

inline Copy fill_at(std::uint64_t address) { return {.destination = address, .size = 1}; }

}  // namespace lastbit::drift::recorder
