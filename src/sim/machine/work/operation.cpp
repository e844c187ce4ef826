#include "sim/machine/work/operation.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/host_faults.hpp"
#include "sim/machine/memory/host_pages.hpp"
#include "sim/machine/memory/pool.hpp"
#include "sim/machine/work/kernel_launch.hpp"

namespace cujit::sim::machine {
namespace {

template <class Word>
void access_value(const ValueAccess& access, const std::atomic<bool>& cancel) {
  const std::atomic_ref<Word> word{*reinterpret_cast<Word*>(access.address + access.shift)};
  const auto value = static_cast<Word>(access.value);
  if (!access.wait) return word.store(value);
  const auto holds = [&](Word seen) {
    switch (access.condition) {
      case CU_STREAM_WAIT_VALUE_EQ: return seen == value;
      case CU_STREAM_WAIT_VALUE_AND: return (seen & value) != 0;
      case CU_STREAM_WAIT_VALUE_NOR: return static_cast<Word>(~(seen | value)) != 0;
      default: return static_cast<std::make_signed_t<Word>>(seen - value) >= 0;
    }
  };
  while (!holds(word.load()) && !cancel) std::this_thread::sleep_for(std::chrono::microseconds{50});
}

/// Lets the program's code run: without the lock, and with calls into the machine refused.
class InCallback {
 public:
  InCallback() { this_thread().in_callback = true; }
  ~InCallback() { this_thread().in_callback = false; }

 private:
  Unlocked unlocked_;
};

struct Performer {
  Task& task;
  Context& context;

  void operator()(const KernelLaunch& launch) const {
    if (healthy()) run_launch(task, launch);
  }
  void operator()(const Copy& copy) const {
    if (may_use(copy.from.host_pages) && may_use(copy.to.host_pages)) run_unlocked(copy);
  }
  void operator()(const Fill& fill) const {
    if (may_use(fill.host_pages)) run_unlocked(fill);
  }
  void operator()(const HostCall& call) const {
    if (!healthy() && !call.even_after_error) return;
    const InCallback scope;
    call.function(call.data);
  }
  void operator()(const StreamCallback& call) const {
    const CUresult status = context.error();
    const InCallback scope;
    call.function(call.stream, status, call.data);
  }
  void operator()(const ValueAccess& access) const {
    if (!may_use(access.host_pages)) return;
    const WorkingFor working{context};
    const Unlocked unlocked;
    (access.bytes == 4 ? access_value<std::uint32_t>
                       : access_value<std::uint64_t>)(access, *context.device.cancel);
  }
  void operator()(const Free& free) const {
    AddressSpace& memory = Machine::get().memory;
    // Its context may have taken it along in the meantime.
    const Allocation* allocation = memory.find(free.base);
    if (allocation != nullptr && allocation->id == free.allocation_id) memory.remove(*allocation);
  }
  void operator()(const GraphAlloc& node) const { node.memory->set_mapped(true); }
  void operator()(const GraphFree& node) const { node.memory->set_mapped(false); }
  void operator()(const Continuation& next) const {
    {
      const Unlocked others_get_a_turn;  // Even beside an endless loop with an empty body.
    }
    next.run(context.pending.at(task.id));
  }
  template <class OnlyOrders>
  void operator()(const OnlyOrders& /*operation*/) const {}

  [[nodiscard]] bool healthy() const { return context.error() == CUDA_SUCCESS; }

  /// Whether work may go ahead. Registered memory that is gone is a fault, as it is for a kernel.
  [[nodiscard]] bool may_use(const std::shared_ptr<const HostPages>& pages) const {
    if (healthy() && pages) pages->fault_if_lost(context);
    return healthy();
  }

  template <class Transfer>
  void run_unlocked(const Transfer& transfer) const {
    const WorkingFor working{context};
    const Unlocked unlocked;
    transfer.run();
  }
};

}  // namespace

bool is_instant(const Operation& operation) {
  return !holds_any<KernelLaunch, Copy, Fill, HostCall, StreamCallback, ValueAccess, Continuation>(
      operation);
}

void perform(Task& task) {
  try {
    std::visit(Performer{task, *task.context}, task.operation);
  } catch (const std::exception& error) {
    tell_user(std::string{"queued work failed: "} + error.what());
    task.context->poison(CUDA_ERROR_LAUNCH_FAILED);
  }
}

}  // namespace cujit::sim::machine
