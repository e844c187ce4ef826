#include <cstring>
#include <map>
#include <string>

#include "sim/api/driver/common.hpp"
#include "sim/api/driver/entry.hpp"

namespace cujit::sim::driver {

void cuInit(unsigned flags) {
  require(flags == 0);
  Machine::get().initialize();
}

void cuDriverGetVersion(int* version) { deref(version) = CUDA_VERSION; }

void cuGetErrorName(CUresult code, const char** name) {
  deref(name) = error_name(code);
  require(*name != nullptr);
}

void cuGetErrorString(CUresult code, const char** text) {
  static auto& texts = *new std::map<CUresult, std::string>{
      {CUDA_SUCCESS, "no error"},
      {CUDA_ERROR_INVALID_VALUE, "invalid argument"},
      {CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"},
      {CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"},
      {CUDA_ERROR_ASSERT, "device-side assert triggered"},
      {CUDA_ERROR_NOT_SUPPORTED, "operation not supported"}};
  deref(text) = nullptr;
  require(error_name(code) != nullptr);
  std::string& words = texts[code];
  if (words.empty()) {
    words = error_name(code) + std::strlen("CUDA_ERROR_");
    for (char& c : words) c = c == '_' ? ' ' : c >= 'A' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  *text = words.c_str();
}

void cuGetProcAddress_v2(const char* symbol, void** address, int version, cuuint64_t flags,
                         CUdriverProcAddressQueryResult* status) {
  require(symbol != nullptr && version <= CUDA_VERSION &&
          flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  deref(address) = nullptr;
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  auto outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  const Export* best = nullptr;
  for (const Export& entry : exports()) {
    if (std::strcmp(entry.call, symbol) != 0) continue;
    outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (entry.version > version || (entry.per_thread && !per_thread)) continue;
    if (best == nullptr ||
        std::pair{entry.version, entry.per_thread} > std::pair{best->version, best->per_thread}) {
      best = &entry;
    }
  }
  if (best != nullptr) *address = best->address;
  store_optional(status, best != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : outcome);
}

void cuGetProcAddress_v1(const char* symbol, void** address, int version, cuuint64_t flags) {
  driver::cuGetProcAddress_v2(symbol, address, version, flags, nullptr);
  require(*address != nullptr, CUDA_ERROR_NOT_FOUND);
}

void cuDeviceGetCount(int* count) {
  deref(count) = static_cast<int>(Machine::get().visible_devices.size());
}

void cuDeviceGet(CUdevice* device, int ordinal) { deref(device) = device_at(ordinal).ordinal; }

void cuDeviceGetName(char* name, int capacity, CUdevice device) {
  store_text(name, capacity, device_at(device).profile.name);
}

void cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  deref(uuid) = device_at(device).identity.uuid;
}

void cuDeviceGetPCIBusId(char* id, int capacity, CUdevice device) {
  store_text(id, capacity, device_at(device).identity.pci_bus_id);
}

void cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
  deref(device) = Machine::get().device_at_pci_id(&deref(id)).ordinal;
}

void cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  deref(bytes) = device_at(device).profile.total_memory;
}

void cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const Device& found = device_at(device);
  require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  deref(value) = found.attribute(attribute);
}

void cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  deref(major) = device_at(device).attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  deref(minor) = device_at(device).attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  deref(can) = &device_at(device) != &device_at(peer) ? 1 : 0;
}

void cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice from,
                             CUdevice to) {
  require(&device_at(from) != &device_at(to), CUDA_ERROR_INVALID_DEVICE);
  require(attribute >= 1 && attribute <= 5);
  deref(value) = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
                 attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
}

}  // namespace cujit::sim::driver
