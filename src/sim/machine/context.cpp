#include "sim/machine/context.hpp"

#include <bit>

#include "sim/machine/graph/capture.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/pool.hpp"
#include "sim/machine/work/stream.hpp"

namespace cujit::sim::machine {

Context::Context(Device& home, unsigned initial_flags, bool primary)
    : device{home},
      is_primary{primary},
      flags{initial_flags},
      limits_{{CU_LIMIT_STACK_SIZE, 1024},
              {CU_LIMIT_PRINTF_FIFO_SIZE, 1 << 20},
              {CU_LIMIT_MALLOC_HEAP_SIZE, 8 << 20},
              {CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 2048},
              {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64},
              {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0}} {
  check_flags(flags);
  ledger().attach(device.physical_index);
}

void Context::check_flags(unsigned flags) {
  require(flags <= 0xFF && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
}

Context& Context::even_if_failed(CUcontext handle) {
  if (handle == nullptr) handle = this_thread().current();
  require(handle != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  Context* context = find(handle);
  if (context == nullptr || context->destroyed_) fail(CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

Context& Context::current() { return given_or_current(nullptr); }

Context& Context::given_or_current(CUcontext handle) {
  Context& context = even_if_failed(handle);
  context.check();
  return context;
}

void Context::check() const {
  require(!destroyed_, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  require(error() == CUDA_SUCCESS, error());
}

void Context::poison(CUresult code) {
  if (error() == CUDA_SUCCESS) {
    device.sticky_error = code;
    notify(&MachineObserver::faulted, device);
    note_fault();
  }
  *device.cancel = true;
}

void Context::drain() {
  const auto self = share();
  Scheduler& scheduler = Machine::get().scheduler;
  const std::uint64_t last = scheduler.last_id();
  while (!pending.empty() && pending.begin()->first <= last) {
    const TaskPtr newest = std::prev(pending.upper_bound(last))->second;
    scheduler.sleep_until_done(*newest);
  }
  notify(&MachineObserver::host_saw_all, id(), last);
}

void Context::drain_all() {
  std::vector<std::shared_ptr<Context>> contexts;
  for (const auto& object : all_published()) {
    if (auto context = std::dynamic_pointer_cast<Context>(object)) contexts.push_back(context);
  }
  for (const Device* visible : Machine::get().visible_devices) {
    if (visible->primary()) contexts.push_back(visible->primary());
  }
  for (const auto& context : contexts) context->drain();
}

void Context::synchronize() {
  const auto self = share();
  Capture::check_context_wait(*this);
  drain();
  Pool::release_spare(device);
  check();
}

void Context::destroy() {
  const auto self = share();
  destroyed_ = true;
  drain();
  Capture::abandon_all_in(*this);
  for (const auto& object : all_published()) {
    if (object->owner_id() == id()) object->retire();
  }
  default_streams_.clear();
  blocking_tails.clear();
  lingering.clear();
  Machine::get().memory.remove_all_of(*this);
  // A primary context keeps its handle for the next retain.
  if (!is_primary) retire();
}

Stream& Context::legacy_stream() {
  auto& stream = default_streams_[0];
  if (!stream) stream = std::make_shared<Stream>(*this, Stream::Kind::legacy);
  return *stream;
}

Stream& Context::per_thread_stream() {
  auto& stream = default_streams_[this_thread().id];
  if (!stream) stream = std::make_shared<Stream>(*this, Stream::Kind::blocking);
  return *stream;
}

void Context::enable_peer_access(const Context& peer) {
  require(&peer.device != &device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  require(peers.insert(peer.id()).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}

void Context::disable_peer_access(const Context& peer) {
  const std::uint64_t peer_id = peer.id();
  const auto self = share();
  require(peers.contains(peer_id), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  drain();
  peers.erase(peer_id);
}

std::size_t Context::limit(CUlimit which) const {
  require(static_cast<unsigned>(which) < CU_LIMIT_MAX);
  const auto found = limits_.find(which);
  require(found != limits_.end(), CUDA_ERROR_UNSUPPORTED_LIMIT);
  return found->second;
}

void Context::set_limit(CUlimit which, std::size_t value) {
  Capture::check_unsafe_call();
  if (limit(which) == value) return;
  if (which == CU_LIMIT_STACK_SIZE) {
    require(value <= 512 << 10);
    value = (value + 15) / 16 * 16;
  }
  require(which != CU_LIMIT_MAX_L2_FETCH_GRANULARITY || value <= 128);
  limits_[which] = value;
}

}  // namespace cujit::sim::machine
