#include "sim/exec/trial.hpp"

#include <mutex>
#include <new>

#include "sim/exec/run/grid.hpp"

namespace cujit::sim {
namespace {

class ServicesOnTrial final : public DeviceServices {
 public:
  explicit ServicesOnTrial(DeviceServices& device) : device_{device} {}

  MemoryRange find_range(std::uint64_t address) override { return device_.find_range(address); }
  const Texture* find_texture(std::uint64_t handle) override {
    return device_.find_texture(handle);
  }
  bool set_condition(std::uint64_t /*handle*/, unsigned /*value*/) override { throw Mistrial{}; }
  std::uint64_t heap_allocate(std::size_t /*bytes*/) override { throw Mistrial{}; }
  bool heap_free(std::uint64_t /*address*/) override { throw Mistrial{}; }
  void print(std::string_view /*text*/) override { throw Mistrial{}; }
  void print_assertion(std::string_view /*text*/) override { throw Mistrial{}; }

 private:
  DeviceServices& device_;
};

class BoundsOnTrial final : public BoundsObserver {
 public:
  explicit BoundsOnTrial(BoundsObserver* bounds) : bounds_{bounds} {}

  void strayed(const LaunchView& /*view*/, const LaneAccess& /*access*/,
               const Extent& /*nearest*/) override {
    throw Mistrial{};
  }
  void refused(const LaunchView& /*view*/, const LaneAccess& /*access*/,
               const Extent& /*nearest*/) override {
    throw Mistrial{};
  }
  void reached(const LaunchView& view, const LaneAccess& access) override {
    bounds_->reached(view, access);
  }

 private:
  BoundsObserver* bounds_;
};

}  // namespace

std::optional<LaunchResult> try_kernel(Grid& grid, WorkerPool& pool, unsigned workers,
                                       const RunWorker& run_worker) {
  Trial& trial = *grid.launch().trial;
  ServicesOnTrial services{grid.device};
  BoundsOnTrial bounds{grid.launch().bounds};
  alignas(64) std::atomic<std::uint64_t> next = 0;
  alignas(64) std::mutex mutex;
  LaunchResult result;
  pool.run(workers - 1, [&] {
    try {
      const std::unique_ptr<Observer> observer = trial.make_observer();
      Launch launch = grid.launch();
      launch.observer = observer.get();
      launch.is_on_trial = true;
      if (launch.bounds != nullptr) launch.bounds = &bounds;
      Grid own{grid.image(), grid.kernel(), launch, services};
      own.id = grid.id;
      observer->launch_begin(own);
      run_worker(own, next);
      const std::lock_guard lock{mutex};
      result.thread_instructions += own.thread_instructions;
      std::optional<Fault> fault = own.take_fault();
      if (!fault) return;
      trial.is_void = true;
      if (fault->kind != FaultKind::cancelled) return;
      result.fault = std::move(fault);
      result.standing = own.take_census();
    } catch (const Mistrial&) {
      trial.is_void = true;
    } catch (const std::bad_alloc&) {
      trial.is_void = true;
    }
  });
  trial.end();
  if (trial.is_void && !result.fault) return std::nullopt;
  return result;
}

}  // namespace cujit::sim
