#include "core/context_state.hpp"

#include "core/peers.hpp"

namespace cujit::detail {

DeviceLimits::DeviceLimits(const Device& device, SourceLocation at)
    : arch{device.arch(at)},
      grid{device.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, at),
           device.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, at),
           device.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, at)},
      block{device.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, at),
            device.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, at),
            device.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, at)},
      block_threads{device.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, at)},
      shared_bytes{device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, at)},
      has_pools{device.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, at) != 0},
      streams_need_no_context{Device::driver_version(at) >= 13000} {}

ContextState::~ContextState() {
  drop_caches();
  forget_peers(*this);
}

std::vector<std::shared_ptr<Timeline>> ContextState::live_timelines() {
  const std::lock_guard lock{mutex};
  return alive(timelines);
}

std::vector<std::shared_ptr<PoolState>> ContextState::live_pools() {
  const std::lock_guard lock{mutex};
  return alive(pools);
}

void ContextState::drop_caches() noexcept {
  modules.drop_unused();
  std::shared_ptr<PoolState> pool;
  std::shared_ptr<Staging> buffers;
  const std::lock_guard lock{mutex};
  if (default_pool.use_count() == 1) pool = std::move(default_pool);
  buffers = std::move(staging);
}

void count_handle(ContextState& context, int change) noexcept { context.handles += change; }

CallScope::CallScope(const ContextState& context, SourceLocation at)
    : current_{context.native(), at}, relaxed_{at} {}

}  // namespace cujit::detail
