#include "sim/machine/machine.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "sim/config/names.hpp"
#include "sim/exec/worker_pool.hpp"

namespace cujit::sim::machine {
namespace {

std::atomic<bool> forked{false};
std::atomic<pid_t> ledger_user{0};
std::atomic<pid_t> ledger_owner{0};
constinit thread_local ThreadState* thread_state = nullptr;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores))
                                                         : std::thread::hardware_concurrency();
}

// A thread_local object would be gone when static and thread-local destructors call the driver.
ThreadState* make_thread_state() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* state) {
      delete static_cast<ThreadState*>(state);
      thread_state = nullptr;
    });
    return made;
  }();
  static std::atomic<std::uint64_t> last_id{0};
  auto* state = new ThreadState;
  state->id = ++last_id;
  pthread_setspecific(key, state);
  return state;
}

std::unique_ptr<Ledger> find_ledger() {
  ledger_user = getpid();
  if (const char* address = std::getenv(Ledger::variable)) {
    if (auto shared = Ledger::join(address)) return shared;
    tell_user(
        "this process cannot reach its `cujit sim`, so it has devices of its own, and is "
        "missing from the report");
  }
  const Config& config = Machine::get().config;
  auto own = Ledger::create(!config.trace_file.empty(), config.counts());
  ledger_owner = getpid();
  return own;
}

}  // namespace

Machine& Machine::get() {
  static Machine& machine = *new Machine;
  return machine;
}

Machine::Machine() {
  try {
    config = Config::from_environment();
  } catch (const std::invalid_argument& error) {
    config_error_ = error.what();
  }
  attach_observers(*this);
  if (!config_error_.empty()) return;
  all_devices.reserve(static_cast<std::size_t>(config.devices));
  for (int index = 0; index < config.devices; ++index) {
    all_devices.emplace_back(index, config.profile);
  }
}

void Machine::initialize() {
  if (!visible_devices.empty()) return;
  if (!config_error_.empty()) {
    tell_user(config_error_);
    fail(CUDA_ERROR_INVALID_VALUE);
  }
  ledger();                // A program that only looks at the devices gets a report too.
  ledger_user = getpid();  // It may have been forked from one that used NVML.
  notify(&MachineObserver::initializing);
  visible_devices = select_devices(all_devices, std::getenv("CUDA_VISIBLE_DEVICES"));
  require(!visible_devices.empty(), CUDA_ERROR_NO_DEVICE);
  int ordinal = 0;
  for (Device* visible : visible_devices) visible->ordinal = ordinal++;
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

void Machine::require_initialized() const {
  require(!visible_devices.empty(), CUDA_ERROR_NOT_INITIALIZED);
}

Device& Machine::device(int ordinal) {
  const auto index = static_cast<std::size_t>(ordinal);
  require(index < visible_devices.size(), CUDA_ERROR_INVALID_DEVICE);
  return *visible_devices[index];
}

Device& Machine::device(const CUmemLocation& location) {
  if (location.type > CU_MEM_LOCATION_TYPE_DEVICE)
    fail_unsupported("a pool or mapping in host memory");
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return device(location.id);
}

Device& Machine::device_at_pci_id(const char* id) {
  const auto address = parse_pci_bus_id(id);
  if (!address) fail(CUDA_ERROR_INVALID_VALUE);
  for (Device* candidate : visible_devices) {
    if (candidate->identity.is_at(*address)) return *candidate;
  }
  fail(CUDA_ERROR_INVALID_DEVICE);
}

WorkerPool& Machine::block_workers() {
  if (block_workers_ == nullptr) {
    block_workers_ = new WorkerPool{config.threads != 0 ? config.threads : usable_cores()};
  }
  return *block_workers_;
}

Ledger& ledger() {
  static Ledger& found = *find_ledger().release();
  return found;
}

bool has_ledger() { return ledger_user == getpid(); }

bool has_own_ledger() { return ledger_owner == getpid(); }

std::unique_lock<std::mutex> try_lock_machine() {
  std::unique_lock lock{Machine::get().mutex, std::defer_lock};
  for (int tries = 0; tries < 10000 && !lock.try_lock(); ++tries)
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  return lock;
}

void note_fault() {
  if (!Machine::get().config.allow_faults) ledger().fail_run();
}

bool is_forked_child() { return forked; }

ThreadState& this_thread() {
  if (thread_state == nullptr) thread_state = make_thread_state();
  return *thread_state;
}

void fail(CUresult code) { throw Failure{code}; }

void fail_unsupported(const std::string& feature) {
  static auto& named = *new std::set<std::string>;
  if (named.insert(feature).second) tell_user(feature + " is not supported");
  notify(&MachineObserver::unsupported, feature);
  fail(CUDA_ERROR_NOT_SUPPORTED);
}

void tell_user(const std::string& message) {
  std::fputs(("cujit sim: " + message + "\n").c_str(), stderr);
}

const char* error_name(CUresult code) {
  for (const NamedValue& error : error_names()) {
    if (error.value == static_cast<int>(code)) return error.name;
  }
  return nullptr;
}

}  // namespace cujit::sim::machine
