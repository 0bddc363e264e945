// Calls that build, change and run graphs.
#include "drift/recorder/calls.h"

namespace lastbit::drift::recorder {
namespace {

void ending_capture(const Call& call) {
  call.recorder.ending_capture(call.site<cuStreamEndCapture_params>());
}

void captured(const Call& call) {
  if (const CUgraph* graph = call.given<cuStreamEndCapture_params>().phGraph) call.recorder.captured(*graph);
}

// The driver is about to take a copy of a graph.
template <class P>
void read_graph(const Call& call) {
  const P& p = call.given<P>();
  CUgraph graph = nullptr;
  if constexpr (requires { p.childGraph; }) {
    graph = p.childGraph;
  } else if constexpr (requires { p.nodeParams; }) {
    if (p.nodeParams != nullptr && p.nodeParams->type == CU_GRAPH_NODE_TYPE_GRAPH)
      graph = p.nodeParams->graph.graph;
  } else if constexpr (requires { p.originalGraph; }) {
    graph = p.originalGraph;
  } else {
    graph = p.hGraph;
  }
  call.graphs.watch(call.data.context, graph);
}

template <class P>
void derive(const Call& call) {
  const P& p = call.given<P>();
  if constexpr (requires { p.phGraphExec; }) call.recorder.derived(*p.phGraphExec, p.hGraph);
  if constexpr (requires { p.hGraphExec; }) call.recorder.derived(p.hGraphExec, p.hGraph);
  if constexpr (requires { p.phGraphClone; }) call.recorder.derived(*p.phGraphClone, p.originalGraph);
}

// The graph is the first parameter, under one name or another.
void launch_graph(const Call& call) { call.recorder.launched(call.given<CUgraphExec>()); }
void add_edges(const Call& call) { call.graphs.added(call.given<CUgraph>()); }

// Every call that adds a node starts with these two parameters.
void add_node(const Call& call) {
  const auto& p = call.given<cuGraphAddEmptyNode_params>();
  call.graphs.added(p.hGraph, *p.phGraphNode);
}

template <class P>
void add_any_node(const Call& call) {
  add_node(call);
  const CUgraphNodeParams& node = *call.given<P>().nodeParams;
  if (node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) miss<blind::unknown_memory>(call);
  if (node.type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) miss<blind::graph_kernels>(call);
  if (node.type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return;
  for (CUgraph body : std::span(node.conditional.phGraph_out, node.conditional.size))
    call.graphs.nested(body, *call.given<P>().phGraphNode);
}

void open_child(const Call& call) {
  const auto& p = call.given<cuGraphChildGraphNodeGetGraph_params>();
  call.graphs.nested(*p.phGraph, p.hNode);
}

template <class Handle>
void destroy(const Call& call) {
  call.graphs.destroyed(call.given<Handle>());
}

void change_node(const Call& call) { call.graphs.changed(call.data.context, call.given<CUgraphNode>()); }

template <class P>
void change_running_node(const Call& call) {
  const P& p = call.given<P>();
  std::optional<Work> work;
  if constexpr (requires { p.copyParams; }) {
    work = copy_of(call.recorder, *p.copyParams);
  } else if constexpr (requires { p.memsetParams; }) {
    work = fill_at(p.memsetParams->dst);
  } else if constexpr (requires { p.nodeParams->func; }) {
    work = launch_of(*p.nodeParams);
  } else {
    work = work_of(call.recorder, *p.nodeParams);
  }
  call.graphs.changed(call.data.context, p.hNode, p.hGraphExec, work);
}

template <class P>
FollowedCall deriving(CUpti_CallbackId id) {
  return {id, false, read_graph<P>, derive<P>};
}

}  // namespace

std::vector<FollowedCall> graph_calls() {
  return {
      LASTBIT_TWO(cuStreamEndCapture, ptsz, ending_capture, captured),
      deriving<cuGraphInstantiateWithFlags_params>(LASTBIT_ID(cuGraphInstantiate)),
      deriving<cuGraphInstantiateWithFlags_params>(LASTBIT_ID(cuGraphInstantiate_v2)),
      deriving<cuGraphInstantiateWithFlags_params>(LASTBIT_ID(cuGraphInstantiateWithFlags)),
      deriving<cuGraphInstantiateWithParams_params>(LASTBIT_ID(cuGraphInstantiateWithParams)),
      deriving<cuGraphInstantiateWithParams_params>(LASTBIT_ID(cuGraphInstantiateWithParams_ptsz)),
      deriving<cuGraphExecUpdate_params>(LASTBIT_ID(cuGraphExecUpdate)),
      deriving<cuGraphExecUpdate_v2_params>(LASTBIT_ID(cuGraphExecUpdate_v2)),
      deriving<cuGraphClone_params>(LASTBIT_ID(cuGraphClone)),
      LASTBIT_TWO(cuGraphLaunch, ptsz, nullptr, launch_graph),
      LASTBIT_ONE(cuGraphAddKernelNode, nullptr, add_node),
      LASTBIT_ONE(cuGraphAddKernelNode_v2, nullptr, add_node),
      LASTBIT_ONE(cuGraphAddMemcpyNode, nullptr, add_node),
      LASTBIT_ONE(cuGraphAddMemsetNode, nullptr, add_node),
      LASTBIT_ONE(cuGraphAddEmptyNode, nullptr, add_node),
      LASTBIT_ONE(cuGraphAddHostNode, nullptr, add_node),
      LASTBIT_ONE(cuGraphAddChildGraphNode, read_graph<cuGraphAddChildGraphNode_params>, add_node),
      LASTBIT_ONE(cuGraphAddNode, read_graph<cuGraphAddNode_params>, add_any_node<cuGraphAddNode_params>),
      LASTBIT_ONE(cuGraphAddNode_v2, read_graph<cuGraphAddNode_v2_params>,
                  add_any_node<cuGraphAddNode_v2_params>),
      LASTBIT_ONE(cuGraphAddDependencies, nullptr, add_edges),
      LASTBIT_ONE(cuGraphAddDependencies_v2, nullptr, add_edges),
      LASTBIT_ONE(cuGraphChildGraphNodeGetGraph, nullptr, open_child),
      LASTBIT_ONE(cuGraphDestroy, destroy<CUgraph>, nullptr),
      LASTBIT_ONE(cuGraphDestroyNode, destroy<CUgraphNode>, nullptr),
      LASTBIT_ONE(cuGraphKernelNodeSetParams, nullptr, change_node),
      LASTBIT_ONE(cuGraphKernelNodeSetParams_v2, nullptr, change_node),
      LASTBIT_ONE(cuGraphMemcpyNodeSetParams, nullptr, change_node),
      LASTBIT_ONE(cuGraphMemsetNodeSetParams, nullptr, change_node),
      LASTBIT_ONE(cuGraphNodeSetParams, read_graph<cuGraphNodeSetParams_params>, change_node),
      LASTBIT_AFTER(cuGraphExecKernelNodeSetParams, change_running_node),
      LASTBIT_AFTER(cuGraphExecKernelNodeSetParams_v2, change_running_node),
      LASTBIT_AFTER(cuGraphExecMemcpyNodeSetParams, change_running_node),
      LASTBIT_AFTER(cuGraphExecMemsetNodeSetParams, change_running_node),
      LASTBIT_ONE(cuGraphExecNodeSetParams, read_graph<cuGraphExecNodeSetParams_params>,
                  change_running_node<cuGraphExecNodeSetParams_params>),
      LASTBIT_BEFORE(cuGraphExecChildGraphNodeSetParams, read_graph),
      LASTBIT_MISSED(cuGraphAddMemAllocNode, unknown_memory),
      LASTBIT_MISSED(cuGraphAddBatchMemOpNode, graph_kernels),
  };
}

}  // namespace lastbit::drift::recorder
