#include "sim/api/runtime/common.hpp"
#include "sim/machine/code/registry.hpp"

// The nodes whose parameters differ from the driver's.
namespace cujit::sim::runtime {
namespace {

/// Between any versions of the runtime's and the driver's structure.
template <class Driver = CUDA_KERNEL_NODE_PARAMS, class Runtime>
Driver kernel_node(const Runtime* parameters) {
  const Runtime& p = deref(parameters);
  return {function_to_launch(p.func),
          p.gridDim.x,
          p.gridDim.y,
          p.gridDim.z,
          p.blockDim.x,
          p.blockDim.y,
          p.blockDim.z,
          p.sharedMemBytes,
          p.kernelParams,
          p.extra,
          nullptr,
          nullptr};
}

CUgraphNodeParams any_node(const cudaGraphNodeParams* parameters) {
  CUgraphNodeParams node = deref(as_driver<const CUgraphNodeParams*>(parameters));
  if (parameters->type == cudaGraphNodeTypeKernel) {
    node.kernel = kernel_node<CUDA_KERNEL_NODE_PARAMS_v3>(&parameters->kernel);
  } else if (parameters->type == cudaGraphNodeTypeMemcpy) {
    node.memcpy = {0, 0, current_context(), copy_shape(&parameters->memcpy.copyParams)};
  } else if (parameters->type == cudaGraphNodeTypeMemset) {
    node.memset.ctx = current_context();
  } else if (parameters->type == cudaGraphNodeTypeConditional) {
    node.conditional.ctx = current_context();
  }
  return node;
}

void add_copy(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
              const CUDA_MEMCPY3D& shape) {
  check(cuGraphAddMemcpyNode(node, graph, after, count, &shape, current_context()));
}

void set_copy(cudaGraphNode_t node, const CUDA_MEMCPY3D& shape) {
  check(cuGraphMemcpyNodeSetParams(node, &shape));
}

void set_copy(cudaGraphExec_t exec, cudaGraphNode_t node, const CUDA_MEMCPY3D& shape) {
  check(cuGraphExecMemcpyNodeSetParams(exec, node, &shape, current_context()));
}

cudaMemcpyKind kind_of(const CUDA_MEMCPY3D& shape) {
  const bool from_host = shape.srcMemoryType == CU_MEMORYTYPE_HOST;
  const bool to_host = shape.dstMemoryType == CU_MEMORYTYPE_HOST;
  if (shape.srcMemoryType == CU_MEMORYTYPE_UNIFIED) return cudaMemcpyDefault;
  if (from_host) return to_host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

}  // namespace

void cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                            size_t count, const cudaKernelNodeParams* parameters) {
  const auto kernel = kernel_node(parameters);
  check(cuGraphAddKernelNode(node, graph, after, count, &kernel));
}

void cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  const auto kernel = kernel_node(parameters);
  check(cuGraphKernelNodeSetParams(node, &kernel));
}

void cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                      const cudaKernelNodeParams* parameters) {
  const auto kernel = kernel_node(parameters);
  check(cuGraphExecKernelNodeSetParams(exec, node, &kernel));
}

void cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  CUDA_KERNEL_NODE_PARAMS p{};
  check(cuGraphKernelNodeGetParams(node, &p));
  const auto lock = lock_machine();
  deref(parameters) = {machine::Registry::get().host_function(p.func),
                       {p.gridDimX, p.gridDimY, p.gridDimZ},
                       {p.blockDimX, p.blockDimY, p.blockDimZ},
                       p.sharedMemBytes,
                       p.kernelParams,
                       p.extra};
}

void cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  CUDA_MEMCPY3D s{};
  check(cuGraphMemcpyNodeGetParams(node, &s));
  const auto pointer = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : reinterpret_cast<void*>(device);
  };
  cudaMemcpy3DParms& p = deref(parameters) = {};
  p.srcPos = {s.srcXInBytes, s.srcY, s.srcZ};
  p.dstPos = {s.dstXInBytes, s.dstY, s.dstZ};
  p.srcPtr = {pointer(s.srcMemoryType, s.srcHost, s.srcDevice), s.srcPitch, 0, s.srcHeight};
  p.dstPtr = {pointer(s.dstMemoryType, s.dstHost, s.dstDevice), s.dstPitch, 0, s.dstHeight};
  p.extent = {s.WidthInBytes, s.Height, s.Depth};
  p.kind = kind_of(s);
  if (s.srcMemoryType == CU_MEMORYTYPE_ARRAY)
    p.srcArray = reinterpret_cast<cudaArray_t>(s.srcArray);
  if (s.dstMemoryType == CU_MEMORYTYPE_ARRAY)
    p.dstArray = reinterpret_cast<cudaArray_t>(s.dstArray);
  const auto to_texels = [](cudaArray_t array, size_t& x, size_t& y) {
    const auto [bytes, edge] = element_of(array);
    x = x / bytes * edge;
    y *= edge;
  };
  to_texels(p.srcArray, p.srcPos.x, p.srcPos.y);
  to_texels(p.dstArray, p.dstPos.x, p.dstPos.y);
  to_texels(p.srcArray != nullptr ? p.srcArray : p.dstArray, p.extent.width, p.extent.height);
}

void cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                            size_t count, const cudaMemcpy3DParms* parameters) {
  add_copy(node, graph, after, count, copy_shape(parameters));
}

void cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  set_copy(node, copy_shape(parameters));
}

void cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                      const cudaMemcpy3DParms* parameters) {
  set_copy(exec, node, copy_shape(parameters));
}

void cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                              const cudaGraphNode_t* after, size_t count, void* to,
                              const void* from, size_t bytes, cudaMemcpyKind kind) {
  add_copy(node, graph, after, count, copy_shape(to, from, bytes, kind));
}

void cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                    cudaMemcpyKind kind) {
  set_copy(node, copy_shape(to, from, bytes, kind));
}

void cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, cudaGraphNode_t node, void* to,
                                        const void* from, size_t bytes, cudaMemcpyKind kind) {
  set_copy(exec, node, copy_shape(to, from, bytes, kind));
}

void cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count, const void* symbol,
                                    const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind) {
  add_copy(node, graph, after, count, copy_to_symbol(symbol, from, bytes, offset, kind));
}

void cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol,
                                          const void* from, size_t bytes, size_t offset,
                                          cudaMemcpyKind kind) {
  set_copy(node, copy_to_symbol(symbol, from, bytes, offset, kind));
}

void cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                              const void* symbol, const void* from, size_t bytes,
                                              size_t offset, cudaMemcpyKind kind) {
  set_copy(exec, node, copy_to_symbol(symbol, from, bytes, offset, kind));
}

void cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                      const cudaGraphNode_t* after, size_t count, void* to,
                                      const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind) {
  add_copy(node, graph, after, count, copy_from_symbol(to, symbol, bytes, offset, kind));
}

void cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol,
                                            size_t bytes, size_t offset, cudaMemcpyKind kind) {
  set_copy(node, copy_from_symbol(to, symbol, bytes, offset, kind));
}

void cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                void* to, const void* symbol, size_t bytes,
                                                size_t offset, cudaMemcpyKind kind) {
  set_copy(exec, node, copy_from_symbol(to, symbol, bytes, offset, kind));
}

void cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                            size_t count, const cudaMemsetParams* parameters) {
  drive(cuGraphAddMemsetNode, node, graph, after, count, parameters, current_context());
}

void cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                      const cudaMemsetParams* parameters) {
  drive(cuGraphExecMemsetNodeSetParams, exec, node, parameters, current_context());
}

void cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                      const cudaGraphEdgeData* edges, size_t count,
                      cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = any_node(parameters);
  drive(cuGraphAddNode, node, graph, after, edges, count, &converted);
  if (parameters->type == cudaGraphNodeTypeMemAlloc) {
    parameters->alloc.dptr = reinterpret_cast<void*>(converted.alloc.dptr);
  } else if (parameters->type == cudaGraphNodeTypeConditional) {
    parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
  }
}

void cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                      unsigned initial, unsigned flags) {
  drive(cuGraphConditionalHandleCreate, handle, graph, current_context(), initial, flags);
}

void cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = any_node(parameters);
  check(cuGraphNodeSetParams(node, &converted));
}

void cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = any_node(parameters);
  check(cuGraphExecNodeSetParams(exec, node, &converted));
}

}  // namespace cujit::sim::runtime
