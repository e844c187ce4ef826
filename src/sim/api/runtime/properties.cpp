#include <type_traits>

#include "sim/api/runtime/common.hpp"

namespace cujit::sim::runtime {
namespace {

struct AttributeReader {
  int device;

  template <class Field>
  void operator()(Field& field, int attribute) const {
    if constexpr (std::is_array_v<Field>) {
      // The attributes of an array's elements have consecutive numbers.
      for (int& element : field) (*this)(element, attribute++);
    } else {
      int value = 0;
      drive(cuDeviceGetAttribute, &value, attribute, device);
      field = static_cast<Field>(value);
    }
  }
};

}  // namespace

void cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceProp& p = deref(properties) = {};
  check(cuDeviceGetName(p.name, sizeof p.name, device));
  check(cuDeviceGetUuid(&p.uuid, device));
  check(cuDeviceTotalMem(&p.totalGlobalMem, device));
  const AttributeReader read{device};
  read(p.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  read(p.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  read(p.warpSize, cudaDevAttrWarpSize);
  read(p.memPitch, cudaDevAttrMaxPitch);
  read(p.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  read(p.maxThreadsDim, cudaDevAttrMaxBlockDimX);
  read(p.maxGridSize, cudaDevAttrMaxGridDimX);
  read(p.totalConstMem, cudaDevAttrTotalConstantMemory);
  read(p.major, cudaDevAttrComputeCapabilityMajor);
  read(p.minor, cudaDevAttrComputeCapabilityMinor);
  read(p.textureAlignment, cudaDevAttrTextureAlignment);
  read(p.texturePitchAlignment, cudaDevAttrTexturePitchAlignment);
  read(p.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  read(p.integrated, cudaDevAttrIntegrated);
  read(p.canMapHostMemory, cudaDevAttrCanMapHostMemory);
  read(p.maxTexture1D, cudaDevAttrMaxTexture1DWidth);
  read(p.maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth);
  read(p.maxTexture2D, cudaDevAttrMaxTexture2DWidth);
  read(p.maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth);
  read(p.maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth);
  read(p.maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth);
  read(p.maxTexture3D, cudaDevAttrMaxTexture3DWidth);
  read(p.maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt);
  read(p.maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth);
  read(p.maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth);
  read(p.maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth);
  read(p.maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth);
  read(p.maxSurface1D, cudaDevAttrMaxSurface1DWidth);
  read(p.maxSurface2D, cudaDevAttrMaxSurface2DWidth);
  read(p.maxSurface3D, cudaDevAttrMaxSurface3DWidth);
  read(p.maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth);
  read(p.maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth);
  read(p.maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth);
  read(p.maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth);
  read(p.surfaceAlignment, cudaDevAttrSurfaceAlignment);
  read(p.concurrentKernels, cudaDevAttrConcurrentKernels);
  read(p.ECCEnabled, cudaDevAttrEccEnabled);
  read(p.pciBusID, cudaDevAttrPciBusId);
  read(p.pciDeviceID, cudaDevAttrPciDeviceId);
  read(p.pciDomainID, cudaDevAttrPciDomainId);
  read(p.tccDriver, cudaDevAttrTccDriver);
  read(p.asyncEngineCount, cudaDevAttrAsyncEngineCount);
  read(p.unifiedAddressing, cudaDevAttrUnifiedAddressing);
  read(p.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
  read(p.l2CacheSize, cudaDevAttrL2CacheSize);
  read(p.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize);
  read(p.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  read(p.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported);
  read(p.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported);
  read(p.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported);
  read(p.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  read(p.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  read(p.managedMemory, cudaDevAttrManagedMemory);
  read(p.isMultiGpuBoard, cudaDevAttrIsMultiGpuBoard);
  read(p.multiGpuBoardGroupID, cudaDevAttrMultiGpuBoardGroupID);
  read(p.hostNativeAtomicSupported, cudaDevAttrHostNativeAtomicSupported);
  read(p.pageableMemoryAccess, cudaDevAttrPageableMemoryAccess);
  read(p.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess);
  read(p.computePreemptionSupported, cudaDevAttrComputePreemptionSupported);
  read(p.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem);
  read(p.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
  read(p.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  read(p.pageableMemoryAccessUsesHostPageTables, cudaDevAttrPageableMemoryAccessUsesHostPageTables);
  read(p.directManagedMemAccessFromHost, cudaDevAttrDirectManagedMemAccessFromHost);
  read(p.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  read(p.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize);
  read(p.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  read(p.hostRegisterSupported, cudaDevAttrHostRegisterSupported);
  read(p.sparseCudaArraySupported, cudaDevAttrSparseCudaArraySupported);
  read(p.hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported);
  read(p.timelineSemaphoreInteropSupported, cudaDevAttrTimelineSemaphoreInteropSupported);
  read(p.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
  read(p.gpuDirectRDMASupported, cudaDevAttrGPUDirectRDMASupported);
  read(p.gpuDirectRDMAFlushWritesOptions, cudaDevAttrGPUDirectRDMAFlushWritesOptions);
  read(p.gpuDirectRDMAWritesOrdering, cudaDevAttrGPUDirectRDMAWritesOrdering);
  read(p.memoryPoolSupportedHandleTypes, cudaDevAttrMemoryPoolSupportedHandleTypes);
  read(p.deferredMappingCudaArraySupported, cudaDevAttrDeferredMappingCudaArraySupported);
  read(p.ipcEventSupported, cudaDevAttrIpcEventSupport);
  read(p.clusterLaunch, cudaDevAttrClusterLaunch);
  read(p.deviceNumaConfig, cudaDevAttrNumaConfig);
  read(p.deviceNumaId, cudaDevAttrNumaId);
  read(p.mpsEnabled, cudaDevAttrMpsEnabled);
  read(p.hostNumaId, cudaDevAttrHostNumaId);
  read(p.gpuPciDeviceID, cudaDevAttrGpuPciDeviceId);
  read(p.gpuPciSubsystemID, cudaDevAttrGpuPciSubsystemId);
  read(p.hostNumaMultinodeIpcSupported, cudaDevAttrHostNumaMultinodeIpcSupported);
  read(p.unifiedFunctionPointers, CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS);
}

}  // namespace cujit::sim::runtime
