#include <tuple>

#include "sim/api/driver/common.hpp"
#include "sim/machine/code/module.hpp"
#include "sim/machine/graph/condition.hpp"
#include "sim/machine/graph/graph.hpp"
#include "sim/machine/memory/pool.hpp"
#include "sim/machine/work/kernel_launch.hpp"

namespace cujit::sim::driver {
namespace {

/// Any version of CUDA_KERNEL_NODE_PARAMS.
template <class Parameters>
KernelLaunch kernel_of(const Parameters* parameters) {
  const Parameters& p = deref(parameters);
  LaunchRequest request{p.func,
                        {p.gridDimX, p.gridDimY, p.gridDimZ},
                        {p.blockDimX, p.blockDimY, p.blockDimZ},
                        p.sharedMemBytes,
                        p.kernelParams,
                        p.extra};
  if constexpr (requires { p.kern; }) {
    if (p.func == nullptr) {
      request.function = reinterpret_cast<CUfunction>(p.kern);
      return prepare_launch(request, &Context::given_or_current(p.ctx));
    }
  }
  return prepare_launch(request, nullptr);
}

template <class Parameters>
void describe_kernel(Node& node, Parameters* out) {
  auto& launch = node.as<KernelLaunch>();
  node.parameter_pointers.clear();
  for (const ParameterInfo& parameter : launch.function->info.parameters) {
    node.parameter_pointers.push_back(launch.parameters.data() + parameter.offset);
  }
  Parameters& p = deref(out) = {};
  p.func = launch.function->handle();
  std::tie(p.gridDimX, p.gridDimY, p.gridDimZ) =
      std::tie(launch.grid.x, launch.grid.y, launch.grid.z);
  std::tie(p.blockDimX, p.blockDimY, p.blockDimZ) =
      std::tie(launch.block.x, launch.block.y, launch.block.z);
  p.sharedMemBytes = launch.shared_bytes;
  p.kernelParams = node.parameter_pointers.data();
}

Copy copy_of(const CUDA_MEMCPY3D* shape) {
  Copy copy = Copy::make(deref(shape));
  require(copy.bytes() != 0);
  return copy;
}

template <class Parameters>
Fill fill_of(const Parameters* parameters) {
  const Parameters& p = deref(parameters);
  require(p.width != 0 && p.height != 0);
  return Fill::make({p.dst, p.pitch, p.value, p.elementSize, p.width, p.height});
}

template <class Parameters>
HostCall host_call_of(const Parameters* parameters) {
  require(deref(parameters).fn != nullptr);
  return {parameters->fn, parameters->userData};
}

ChildGraph child_of(CUgraph graph) { return {Graph::get(graph).clone_for_program()}; }

std::shared_ptr<Event> event_of(CUevent event) { return deref(Event::find(event)).share(); }

template <class Parameters>
GraphAlloc alloc_of(Parameters* parameters) {
  Parameters& p = deref(parameters);
  require(p.bytesize != 0 && p.poolProps.allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
  std::uint64_t peers = 0;
  for (const CUmemAccessDesc& access : array_of(p.accessDescs, p.accessDescCount)) {
    if (access.flags != 0) peers |= Machine::get().device(access.location).mask();
  }
  auto memory =
      std::make_shared<GraphMemory>(Machine::get().device(p.poolProps.location), p.bytesize, peers);
  p.dptr = memory->allocation.base;
  return {std::move(memory)};
}

GraphFree free_of(CUdeviceptr address) {
  const Allocation& allocation = Machine::get().memory.get_exact(address);
  require(allocation.kind == MemoryKind::graph);
  return {GraphMemory::of(allocation)};
}

void add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
         Operation operation, CUcontext context = nullptr) {
  const auto where = context != nullptr ? Context::get(context).share() : nullptr;
  store_new(node, [&] {
    return Graph::get(graph).add(std::move(operation), where, array_of(after, count)).handle();
  });
}

void set(CUgraphNode node, Operation operation) { Node::get(node).replace(std::move(operation)); }

void set(CUgraphExec exec, CUgraphNode node, Operation operation) {
  GraphExec::get(exec).replace(Node::get(node), std::move(operation));
}

#if CUDA_VERSION >= 12020
/// Before CUDA 12.9, a child is always cloned.
template <class Parameters>
ChildGraph child_of(const Parameters* parameters) {
  if constexpr (requires { parameters->ownership; }) {
    if (parameters->ownership != 0) fail_unsupported("moving a child graph into its parent");
  }
  return child_of(parameters->graph);
}

Operation operation_of(CUgraphNodeParams* parameters) {
  CUgraphNodeParams& p = deref(parameters);
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_of(&p.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copy_of(&p.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: return fill_of(&p.memset);
    case CU_GRAPH_NODE_TYPE_HOST: return host_call_of(&p.host);
    case CU_GRAPH_NODE_TYPE_GRAPH: return child_of(&p.graph);
    case CU_GRAPH_NODE_TYPE_EMPTY: return Marker{};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return EventWait{event_of(p.eventWait.event)};
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return EventRecord{event_of(p.eventRecord.event)};
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return alloc_of(&p.alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return free_of(p.free.dptr);
#if CUDA_VERSION >= 12030
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: fail(CUDA_ERROR_NOT_SUPPORTED);  // It cannot be changed.
#endif
    default: fail_unsupported("a graph node of type " + std::to_string(p.type));
  }
}
#endif

#if CUDA_VERSION >= 12030
CUgraphNode add_conditional(Graph& graph, std::span<const CUgraphNode> after,
                            CUDA_CONDITIONAL_NODE_PARAMS& p) {
  require(static_cast<unsigned>(p.type) <= static_cast<unsigned>(Conditional::Kind::selection));
  Node& node = graph.add_conditional(Condition::get(reinterpret_cast<void*>(p.handle)),
                                     static_cast<Conditional::Kind>(p.type), p.size,
                                     Context::get(p.ctx), after);
  for (const auto& body : node.children()) node.parameter_pointers.push_back(body->handle());
  p.phGraph_out = reinterpret_cast<CUgraph*>(node.parameter_pointers.data());
  return node.handle();
}
#endif

}  // namespace

void cuGraphAddKernelNode_v1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                             size_t count, const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  add(node, graph, after, count, kernel_of(parameters));
}

void cuGraphKernelNodeSetParams_v1(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  set(node, kernel_of(parameters));
}

void cuGraphExecKernelNodeSetParams_v1(CUgraphExec exec, CUgraphNode node,
                                       const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  set(exec, node, kernel_of(parameters));
}

void cuGraphKernelNodeGetParams_v1(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  describe_kernel(Node::get(node), parameters);
}

void cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                             size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  add(node, graph, after, count, kernel_of(parameters));
}

void cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  set(node, kernel_of(parameters));
}

void cuGraphExecKernelNodeSetParams_v2(CUgraphExec exec, CUgraphNode node,
                                       const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  set(exec, node, kernel_of(parameters));
}

void cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  describe_kernel(Node::get(node), parameters);
}

void cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                          const CUDA_MEMCPY3D* shape, CUcontext context) {
  add(node, graph, after, count, copy_of(shape), context);
}

void cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* shape) {
  set(node, copy_of(shape));
}

void cuGraphExecMemcpyNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D* shape,
                                    CUcontext /*context*/) {
  set(exec, node, copy_of(shape));
}

void cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* shape) {
  deref(shape) = Node::get(node).as<Copy>().shape;
}

void cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                          const CUDA_MEMSET_NODE_PARAMS* shape, CUcontext context) {
  add(node, graph, after, count, fill_of(shape), context);
}

void cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* shape) {
  set(node, fill_of(shape));
}

void cuGraphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                    const CUDA_MEMSET_NODE_PARAMS* shape, CUcontext /*context*/) {
  set(exec, node, fill_of(shape));
}

void cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* shape) {
  deref(shape) = Node::get(node).as<Fill>().shape;
}

void cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                        const CUDA_HOST_NODE_PARAMS* parameters) {
  add(node, graph, after, count, host_call_of(parameters));
}

void cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* parameters) {
  set(node, host_call_of(parameters));
}

void cuGraphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node,
                                  const CUDA_HOST_NODE_PARAMS* parameters) {
  set(exec, node, host_call_of(parameters));
}

void cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* parameters) {
  const auto& call = Node::get(node).as<HostCall>();
  deref(parameters) = {call.function, call.data};
}

void cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, CUgraph child) {
  add(node, graph, after, count, child_of(child));
}

void cuGraphExecChildGraphNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraph child) {
  set(exec, node, child_of(child));
}

void cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* graph) {
  deref(graph) = Node::get(node).as<ChildGraph>().graph->handle();
}

void cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  add(node, graph, after, count, Marker{});
}

void cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                               size_t count, CUevent event) {
  add(node, graph, after, count, EventRecord{event_of(event)});
}

void cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) {
  set(node, EventRecord{event_of(event)});
}

void cuGraphExecEventRecordNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {
  set(exec, node, EventRecord{event_of(event)});
}

void cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  deref(event) = Node::get(node).as<EventRecord>().event->handle();
}

void cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                             size_t count, CUevent event) {
  add(node, graph, after, count, EventWait{event_of(event)});
}

void cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) {
  set(node, EventWait{event_of(event)});
}

void cuGraphExecEventWaitNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {
  set(exec, node, EventWait{event_of(event)});
}

void cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  deref(event) = Node::get(node).as<EventWait>().event->handle();
}

void cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                            size_t count, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  add(node, graph, after, count, alloc_of(parameters));
}

void cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const Allocation& allocation = Node::get(node).as<GraphAlloc>().memory->allocation;
  deref(parameters) = {};
  parameters->poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  parameters->poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, allocation.device->ordinal};
  parameters->bytesize = allocation.size;
  parameters->dptr = allocation.base;
}

void cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                           CUdeviceptr address) {
  add(node, graph, after, count, free_of(address));
}

void cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  deref(address) = Node::get(node).as<GraphFree>().memory->allocation.base;
}

#if CUDA_VERSION >= 12020
void cuGraphAddNode_v1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                       CUgraphNodeParams* parameters) {
#if CUDA_VERSION >= 12030
  if (deref(parameters).type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
    return store_new(node, [&] {
      return add_conditional(Graph::get(graph), array_of(after, count), parameters->conditional);
    });
  }
#endif
  add(node, graph, after, count, operation_of(parameters));
}

void cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  set(node, operation_of(parameters));
}

void cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams* parameters) {
  set(exec, node, operation_of(parameters));
}
#endif

#if CUDA_VERSION >= 12030
void cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                       const CUgraphEdgeData* /*edges*/, size_t count,
                       CUgraphNodeParams* parameters) {
  cuGraphAddNode_v1(node, graph, after, count, parameters);
}

void cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph,
                                    CUcontext context, unsigned initial, unsigned flags) {
  require(flags <= CU_GRAPH_COND_ASSIGN_DEFAULT);
  store_new(handle, [&] {
    Condition& made = Graph::get(graph).add_condition(
        Context::get(context), flags != 0 ? std::optional{initial} : std::nullopt);
    return reinterpret_cast<std::uintptr_t>(made.handle());
  });
}
#endif

void cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                   const CUkernelNodeAttrValue* value) {
  apply_attribute(Node::get(node).as<KernelLaunch>(), id, deref(value));
}

void cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                   CUkernelNodeAttrValue* value) {
  const auto& launch = Node::get(node).as<KernelLaunch>();
  deref(value) = {};
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) value->cooperative = launch.cooperative ? 1 : 0;
  if (const auto [x, y, z] = launch.cluster_attribute; id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
    value->clusterDim = {x, y, z};
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value->priority = launch.priority;
}

void cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  const auto& source = Node::get(from).as<KernelLaunch>();
  auto& target = Node::get(to).as<KernelLaunch>();
  require(target.module->context == source.module->context);
  set_cooperative(target, source.cooperative);
  set_cluster(target, source.cluster_attribute);
  target.priority = source.priority;
}

}  // namespace cujit::sim::driver
