#include "sim/check/host/checker.hpp"

#include <unordered_map>
#include <utility>

#include "sim/check/host/leaks.hpp"
#include "sim/check/host/task_order.hpp"
#include "sim/check/host/transfers.hpp"
#include "sim/check/host/turns.hpp"
#include "sim/check/kernel/bounds_checker.hpp"
#include "sim/check/kernel/kernel_checker.hpp"
#include "sim/check/trial/launch_trial.hpp"
#include "sim/machine/code/module.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/work/stream.hpp"
#include "sim/report/recorder.hpp"

namespace cujit::sim::check {
namespace {

using namespace machine;

template <class... Kinds>
bool is_any(const Task& task) {
  return holds_any<Kinds...>(task.operation);
}

/// The task that this thread is performing, if any.
constinit thread_local const Task* performing = nullptr;

class Checker final : public MachineObserver {
 public:
  explicit Checker(const Settings& settings)
      : checks_{Reporter{settings, tell_user, record_finding, [](const Suppression& rule) {
                           tally(Ledger::Kind::suppressed, rule.text());
                         }}} {}

  void allocated(const Allocation& allocation) override {
    const auto region = std::make_shared<Region>(
        Label{allocation.base, allocation.size, allocation.name, allocation.kind_name()});
    region->host_can_poll = allocation.is_host() || allocation.kind == MemoryKind::managed;
    // The host's own stores go unseen, as do those through another mapping of the same pages.
    const bool may_have_alias =
        allocation.kind == MemoryKind::mapping || allocation.kind == MemoryKind::imported;
    region->can_be_restored = !allocation.is_host() && !may_have_alias;
    region->tracks_writes = !region->host_can_poll && !may_have_alias;
    if (!region->tracks_writes || !allocation.name.empty()) region->written.mark(0, region->size);
    region->allocated_by = caller();
    if (allocation.kind == MemoryKind::graph && performing != nullptr)
      region->birth = work_of(*performing).moment;
    checks_.regions.add(region);
  }

  // What other processes write goes unseen.
  void exported(const Allocation& allocation) override {
    checks_.regions.find(allocation.base)->written.stop_tracking();
  }

  void host_pages_lost(std::uint64_t base) override {
    const auto region = checks_.regions.find(base);
    if (!checks_.has(Check::memory) || region == nullptr) return;
    checks_.reporter.add({Check::memory,
                          "registered host memory is gone while work uses it",
                          region->describe(base),
                          {{.action = "registered", .caller = region->allocated_by}}});
  }

  void freeing(const Allocation& allocation) override {
    const auto copies = pinned_copies_.find(allocation.base);
    if (copies == pinned_copies_.end()) return;
    for (const auto& [stream, copy] : copies->second) {
      if (copy->is_done && (host_.follows(copy->moment) || told_host_.follows(copy->moment)))
        continue;
      checks_.reporter.add({Check::stream,
                            "pinned memory is freed under a copy that nothing waited for",
                            checks_.regions.find(allocation.base)->describe(allocation.base),
                            {{.action = "freed", .caller = caller()},
                             {.action = "copy", .stream = stream, .caller = copy->caller}}});
    }
  }

  void released(const Allocation& allocation) override {
    pinned_copies_.erase(allocation.base);
    const auto region = checks_.regions.remove(allocation.base, caller());
    if (region && performing != nullptr && is_any<Free, GraphFree>(*performing))
      check_free(*region, work_of(*performing));
  }

  void published(const Object& object) override {
    if (checks_.has(Check::leak)) makers_[object.id()] = caller();
  }
  void unpublished(const Object& object) override { makers_.erase(object.id()); }

  void queued(const Task& task, std::span<const TaskPtr> after) override {
    const auto work = std::make_shared<Work>();
    task.note = work;
    // What the host has done since it launched a conditional node is not before that node's body.
    const bool is_in_body = task.queued_as != task.id;
    if (!is_in_body) work->clock = host_;
    for (const TaskPtr& earlier : after)
      work->after.push_back(std::static_pointer_cast<Work>(earlier->note));
    if (task.stream) work->stream = static_cast<std::uint32_t>(task.stream->id());
    find_primary(*work, task);
    if (!is_any<Marker, EventRecord, EventWait>(task))
      work->caller = is_in_body ? caller() : HostStack::here();
    if (const auto* copy = std::get_if<Copy>(&task.operation); copy && checks_.has(Check::stream)) {
      for (const Copy::Side& side : {copy->from, copy->to}) {
        const Allocation* pinned = side.host ? Machine::get().memory.find(side.origin) : nullptr;
        if (pinned != nullptr) pinned_copies_[pinned->base][work->stream] = work;
      }
    }
  }

  void ordered(const Task& task, const Task& earlier) override {
    work_of(task).after.push_back(std::static_pointer_cast<Work>(earlier.note));
  }
  void ready(const Task& task) override { turns_.add(task); }

  bool holds_back(const Task& task) override {
    return (is_any<Free, GraphFree>(task) && turns_.must_wait(task)) || disturbs_trial(task);
  }

  void started(const Task& task) override {
    if (is_any<KernelLaunch, Copy, Fill>(task) || disturbs_trial(task) ||
        (is_any<Free, GraphFree>(task) && task.is_held_back))
      turns_.wait(task);
    performing = &task;
    Work& work = work_of(task);
    work.clock.join(told_host_);
    for (const auto& [id, running] : launches_) {
      if (running.work.tells_host) work.clock.add(running.work.moment);
    }
    follow_predecessors(work);
    if (is_any<KernelLaunch, Copy, Fill, ValueAccess, PoolAlloc, GraphAlloc>(task))
      chains_.add(work);
    // A host function can tell any host thread that the stream has come this far.
    if (is_any<HostCall, StreamCallback>(task)) host_.join(work.clock);
    if (task.context->error() == CUDA_SUCCESS) check_operation(task.operation, work);
  }

  void configure(const Task& task, Launch& launch) override {
    Running& running = launches_.try_emplace(task.id, checks_, work_of(task)).first->second;
    if (checks_.reporter.settings.watches_kernels()) {
      const auto& kernel = std::get<KernelLaunch>(task.operation);
      const CheckedLaunch checked{
          checks_, running.work,
          kernels_
              .try_emplace(kernel.function->id(), checks_.regions,
                           kernel.module->loaded().image().program(), kernel.function->info)
              .first->second};
      settle_dependency(running.work, checked.kernel.roles);
      running.observer = make_kernel_checker(checked);
      // Work that is under way beside it would see what a trial then takes back. A launch that
      // has an observer already needs its one order.
      if (launch.observer == nullptr && !launch.cooperative &&
          launch.grid.volume() > launch.cluster.volume() && !checked.kernel.needs_one_thread &&
          turns_.is_alone(task)) {
        launch.trial = &running.trial.emplace(checked);
        running.work.is_on_trial = true;
      }
    }
    if (running.observer) launch.observer = running.observer.get();
    launch.bounds =
        checks_.has(Check::memory) || checks_.has(Check::stream) ? &running.bounds : nullptr;
    launch.is_stalled = &work_of(task).is_stalled;
  }

  void kernel_ran(const Task& task, const LaunchResult& result) override {
    const auto running = launches_.extract(task.id);
    running.mapped().bounds.finish();
    if (!result.fault) return;
    const Fault& fault = *result.fault;
    const bool is_deadlock = fault.kind == FaultKind::deadlock;
    const Check check = is_deadlock ? Check::sync : Check::memory;
    if (!checks_.has(check) || (!is_deadlock && fault.kind != FaultKind::stack_overflow)) return;
    checks_.reporter.add(
        {check,
         is_deadlock ? "threads wait for others that will never come" : "stack overflow",
         "",
         {{.action = is_deadlock ? "wait" : "call",
           .kernel = demangle(fault.kernel),
           .by = Party::Thread{fault.block, fault.thread},
           .code = fault.location}}});
  }

  void finished(const Task& task) override {
    performing = nullptr;
    launches_.erase(task.id);
    Work& work = work_of(task);
    if (const auto* access = std::get_if<ValueAccess>(&task.operation); access && access->wait) {
      check_value_access(checks_, work, *access);
    }
    if (work.is_kernel) work.before = work.clock;
    work.clock.add(work.moment);
    work.primary = nullptr;
    work.is_done = true;
    finished_in_[task.context->id()].join(work.clock);
    if (work.tells_host) told_host_.join(work.clock);
    turns_.remove(task);
  }

  // The host's threads count as one, since the locks and joins between them cannot be seen.
  void host_saw(const Task& task) override { host_.join(work_of(task).clock); }
  void host_saw_all(std::uint64_t context_id, std::uint64_t /*last_task_id*/) override {
    host_.join(finished_in_[context_id]);
  }

  void finish() {
    if (checks_.has(Check::leak)) report_leaks(checks_, makers_);
    checks_.reporter.print_totals();
  }

 private:
  struct Running {
    Running(Checks& checks, Work& of) : work{of}, bounds{checks, of} {}

    Work& work;
    BoundsChecker bounds;
    std::unique_ptr<Observer> observer;
    std::optional<LaunchTrial> trial;
  };

  static HostStack caller() {
    return performing != nullptr ? work_of(*performing).caller : HostStack::here();
  }

  [[nodiscard]] bool disturbs_trial(const Task& task) const {
    const auto* access = std::get_if<ValueAccess>(&task.operation);
    return access != nullptr && !access->wait && turns_.has_trial();
  }

  void check_operation(const Operation& operation, Work& work) {
    if (const auto* copy = std::get_if<Copy>(&operation)) {
      check_copy(checks_, work, *copy);
    } else if (const auto* fill = std::get_if<Fill>(&operation)) {
      check_fill(checks_, work, *fill);
    } else if (const auto* access = std::get_if<ValueAccess>(&operation)) {
      work.is_stalled = access->wait;
      if (!access->wait) check_value_access(checks_, work, *access);
    } else if (const auto* alloc = std::get_if<PoolAlloc>(&operation)) {
      if (const auto region = checks_.regions.find(alloc->base)) {
        const std::lock_guard lock{region->mutex};
        region->birth = work.moment;
      }
    }
  }

  void check_free(Region& region, const Work& free) {
    if (!checks_.has(Check::memory) && !checks_.has(Check::stream)) return;
    std::unique_lock lock{region.mutex};
    const auto users = std::move(region.users);
    lock.unlock();
    for (const auto& [chain, user] : users) {
      if (free.clock.follows(user.moment)) continue;
      checks_.reporter.add(
          {checks_.has(Check::memory) ? Check::memory : Check::stream,
           "use after free: a use has no order before its stream-ordered free",
           region.describe(user.address),
           {user.party, {.action = "freed", .stream = free.stream, .caller = free.caller}}});
    }
  }

  Checks checks_;
  Turns turns_;
  WorkClock host_;       // What the host has waited for.
  WorkClock told_host_;  // What it may have learnt of by polling its own memory.
  std::unordered_map<std::uint64_t, WorkClock> finished_in_;  // By context.
  Chains chains_;
  std::unordered_map<std::uint64_t, KernelNotes> kernels_;  // By the function's id.
  std::map<std::uint64_t, Running> launches_;
  /// By address and then by stream, the last copy that was queued.
  std::unordered_map<std::uint64_t, std::map<std::uint32_t, std::shared_ptr<const Work>>>
      pinned_copies_;
  std::unordered_map<std::uint64_t, HostStack> makers_;
};

Checker* the_checker = nullptr;

}  // namespace

void finish_checker() {
  if (the_checker == nullptr) return;
  const std::lock_guard lock{Machine::get().mutex};
  std::exchange(the_checker, nullptr)->finish();
}

MachineObserver& start_checker(const Settings& settings) {
  return *(the_checker = new Checker{settings});
}

}  // namespace cujit::sim::check
