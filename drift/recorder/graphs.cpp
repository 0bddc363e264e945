#include "drift/recorder/graphs.h"

#include <algorithm>
#include <cstring>

namespace lastbit::drift::recorder {
namespace {

std::vector<CUgraphNode> neighbours(Driver::Neighbours ask, CUgraphNode node) {
  std::size_t count = 0;
  driver().check(ask(node, nullptr, nullptr, &count), "reading a graph");
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> edges(count);
  if (count > 0) driver().check(ask(node, nodes.data(), edges.data(), &count), "reading a graph");
  return nodes;
}

std::optional<Work> present_work(Recorder& recorder, CUgraphNode node) {
  const Driver& cuda = driver();
  CUgraphNodeType type{};
  cuda.check(cuda.cuGraphNodeGetType(node, &type), "reading a graph");
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    Driver::NodeLaunch launch{};
    cuda.check(cuda.get_kernel_node(node, &launch), "reading a kernel node");
    return launch_of(launch);
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    CUDA_MEMCPY3D box{};
    cuda.check(cuda.cuGraphMemcpyNodeGetParams(node, &box), "reading a copy node");
    return copy_of(recorder, box);
  }
  if (type != CU_GRAPH_NODE_TYPE_MEMSET) return std::nullopt;
  CUDA_MEMSET_NODE_PARAMS fill{};
  cuda.check(cuda.cuGraphMemsetNodeGetParams(node, &fill), "reading a memset node");
  return fill_at(fill.dst);
}

struct HashNode {
  CUgraphNode node;
  std::uint32_t event;
};

// The hash kernel that runs right before the node, or right after it.
std::optional<HashNode> hash_node_of(const Hasher& hasher, CUgraphNode node, hashing::Phase phase) {
  const Driver& cuda = driver();
  for (CUgraphNode next :
       neighbours(phase == hashing::Phase::before ? cuda.dependencies_of : cuda.dependents_of, node)) {
    Driver::NodeLaunch launch{};
    if (cuda.get_kernel_node(next, &launch) != CUDA_SUCCESS || !hasher.is_hash_kernel(launch.func)) continue;
    hashing::Job<1> job{};
    std::memcpy(&job, launch.kernelParams[0], sizeof job);
    const hashing::Entry first{job.regions[0].tag, 0};
    if (first.phase() == phase && first.region() == 0) return HashNode{next, first.event()};
  }
  return std::nullopt;
}

template <class Use>
void with_node(HashLaunch launch, Use use) {
  void* argument = launch.job.data();
  const Driver::NodeLaunch node{launch.function, launch.blocks, 1, 1, hashing::threads_per_block, 1, 1, 0,
                                &argument};
  driver().check(use(&node), "putting a hash kernel into a graph");
}

}  // namespace

std::optional<Work> work_of(Recorder& recorder, const CUgraphNodeParams& node) {
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) return launch_of(node.kernel);
  if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) return copy_of(recorder, node.memcpy.copyParams);
  if (node.type == CU_GRAPH_NODE_TYPE_MEMSET) return fill_at(node.memset.dst);
  return std::nullopt;
}

void Graphs::added(CUgraph graph, CUgraphNode node) {
  const std::scoped_lock lock(mutex_);
  Graph& own = graphs_[graph];
  if (own.capture == 0) own.capture = ++captures_;
  own.is_changed = true;
  if (node == nullptr) return;
  own.nodes.push_back({node});
  owners_[node] = graph;
}

void Graphs::nested(CUgraph body, CUgraphNode node) {
  const std::scoped_lock lock(mutex_);
  if (owners_.contains(node)) return append_once(graphs_[owners_[node]].bodies, body);
  recorder_.journal.add_blind_spot(blind::graph_kernels);
}

void Graphs::destroyed(CUgraph graph) {
  const std::scoped_lock lock(mutex_);
  const auto entry = graphs_.extract(graph);
  if (entry.empty()) return;
  for (const Node& node : entry.mapped().nodes) owners_.erase(node.handle);
  for (CUgraph body : entry.mapped().bodies) destroyed(body);
}

void Graphs::destroyed(CUgraphNode node) {
  const std::scoped_lock lock(mutex_);
  if (const auto owner = owners_.extract(node))
    std::erase_if(graphs_[owner.mapped()].nodes, [&](const Node& own) { return own.handle == node; });
}

std::optional<Watch> Graphs::watch_node(CUcontext context, const Lane& lane, CUgraphNode node, Work work) {
  if (auto* launch = std::get_if<Launch>(&work)) {
    CUkernelNodeAttrValue value{};
    if (driver().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value) ==
        CUDA_SUCCESS)
      launch->configuration.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (driver().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value) == CUDA_SUCCESS)
      launch->configuration.is_cooperative = value.cooperative;
  }
  std::optional<Watch> watch =
      std::visit([&](const auto& own) { return recorder_.watch(context, lane, own); }, work);
  if (!watch || watch->after.size() <= hashing::many_regions) return watch;
  recorder_.journal.add_blind_spot(blind::graph_nodes);
  return std::nullopt;
}

void Graphs::surround(CUcontext context, CUgraph graph, std::uint32_t capture, Node& node) {
  const std::optional<Work> work = present_work(recorder_, node.handle);
  if (!work) return;
  Hasher& hasher = recorder_.hasher_of(context);
  const Lane lane = hasher.new_lane(capture);
  const std::optional<Watch> watch = watch_node(context, lane, node.handle, *work);
  if (!watch) return;
  with_node(hasher.prepare(lane, watch->before), [&](const auto* launch) {
    return driver().add_kernel_node(&node.before, graph, nullptr, 0, launch);
  });
  driver().check(driver().add_edges(graph, &node.before, &node.handle, 1), "adding an edge to a graph");
  with_node(hasher.prepare(lane, watch->after), [&](const auto* launch) {
    return driver().add_kernel_node(&node.after, graph, &node.handle, 1, launch);
  });
}

void Graphs::watch(CUcontext context, CUgraph graph) {
  const std::scoped_lock lock(mutex_);
  if (!graphs_.contains(graph)) return;
  Graph& own = graphs_[graph];
  for (CUgraph body : own.bodies) watch(context, body);
  if (!std::exchange(own.is_changed, false)) return;
  const RelaxedCapture relaxed;
  const Driver& cuda = driver();
  for (Node& node : own.nodes) {
    if (std::exchange(node.is_new, false)) surround(context, graph, own.capture, node);
  }
  // The driver refuses an edge that is there already, and that is as good. The second pass finds the edges of
  // the first, and so orders one node's last hash before the next node's first.
  for (const bool is_after : {true, false}) {
    for (const Node& node : own.nodes) {
      if (node.after == nullptr) continue;
      for (CUgraphNode next : neighbours(is_after ? cuda.dependents_of : cuda.dependencies_of, node.handle)) {
        if (next == node.before || next == node.after) continue;
        is_after ? cuda.add_edges(graph, &node.after, &next, 1)
                 : cuda.add_edges(graph, &next, &node.before, 1);
      }
    }
  }
}

void Graphs::changed(CUcontext context, CUgraphNode node, CUgraphExec executable, std::optional<Work> work) {
  const std::scoped_lock lock(mutex_);
  const RelaxedCapture relaxed;
  if (executable == nullptr) work = present_work(recorder_, node);
  if (!work) return;
  Hasher& hasher = recorder_.hasher_of(context);
  const std::optional<HashNode> before = hash_node_of(hasher, node, hashing::Phase::before);
  const std::optional<HashNode> after = hash_node_of(hasher, node, hashing::Phase::after);
  if (!before || !after) {
    const bool is_still_to_be_watched =
        executable == nullptr && owners_.contains(node) &&
        std::ranges::find(graphs_[owners_[node]].nodes, node, &Node::handle)->is_new;
    if (!is_still_to_be_watched) recorder_.journal.add_blind_spot(blind::graph_nodes);
    return;
  }
  const Lane lane = recorder_.lane_of_event(before->event);
  const std::optional<Watch> watch = watch_node(context, lane, node, *work);
  if (!watch) return;
  for (const auto& [hash_node, phase] :
       {std::pair{before->node, hashing::Phase::before}, {after->node, hashing::Phase::after}}) {
    with_node(hasher.prepare(lane, phase == hashing::Phase::before ? watch->before : watch->after),
              [&, own = hash_node](const auto* launch) {
                return executable == nullptr ? driver().set_kernel_node(own, launch)
                                             : driver().set_kernel_node_in(executable, own, launch);
              });
  }
}

}  // namespace lastbit::drift::recorder
