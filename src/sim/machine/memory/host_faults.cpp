#include "sim/machine/memory/host_faults.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <csignal>

#include "sim/machine/machine.hpp"
#include "sim/machine/memory/host_pages.hpp"

namespace cujit::sim::machine {
namespace {

/// A list that only grows, so that a handler can read it without a lock.
struct HiddenRange {
  std::uint64_t begin;
  std::uint64_t size;
  const HiddenRange* next;
};

std::atomic<const HiddenRange*> hidden_ranges{nullptr};
std::atomic<bool> has_registered_memory{false};
/// Observers hear of it when the work ends. A signal's stack is too small for them.
std::atomic<std::uint64_t> untold_loss{0};
struct sigaction programs_action;
constinit thread_local Context* working_for = nullptr;

bool is_hidden(std::uint64_t address) {
  for (const HiddenRange* range = hidden_ranges; range != nullptr; range = range->next) {
    if (address - range->begin < range->size) return true;
  }
  return false;
}

void explain_host_access(std::uint64_t address) {
  const auto lock = try_lock_machine();
  const Allocation* allocation = Machine::get().memory.find(address);
  tell_user(fmt::format(
      "the host used the device address {:#x}, which is {}. Only kernels and copies can reach "
      "device memory; copy it, or use managed or pinned memory",
      address, allocation != nullptr ? allocation->describe(address) : "in no live allocation"));
  note_fault();
}

/// Gives the work a page to finish on.
bool patch_registered_memory(const siginfo_t& fault, Context& user) {
  const auto address = reinterpret_cast<std::uint64_t>(fault.si_addr);
  const auto lock = try_lock_machine();
  const Allocation* allocation = Machine::get().memory.find(address);
  if (allocation == nullptr || allocation->host_pages == nullptr) return false;
  if (allocation->host_pages->fault(user)) untold_loss = allocation->base;
  const std::uint64_t size = page_size();
  void* page = reinterpret_cast<void*>(address - address % size);
  constexpr int rights = PROT_READ | PROT_WRITE;
  // Another thread may have met the same hole.
  return mmap(page, size, rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) ==
             page ||
         mprotect(page, size, rights) == 0;
}

void on_fault(int number, siginfo_t* fault, void* machine_state) {
  const bool is_access = fault->si_code > 0;
  const auto address = reinterpret_cast<std::uint64_t>(fault->si_addr);
  if (is_access && is_hidden(address)) {
    explain_host_access(address);
  } else if (is_access && has_registered_memory && working_for != nullptr &&
             patch_registered_memory(*fault, *working_for)) {
    return;
  }
  if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN ||
      (static_cast<unsigned>(programs_action.sa_flags) & SA_RESETHAND) != 0) {
    // An access is tried again, and faults again.
    sigaction(number, &programs_action, nullptr);
    if (!is_access) std::raise(number);
  } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(number, fault, machine_state);
  } else {
    programs_action.sa_handler(number);
  }
}

void install_handler() {
  [[maybe_unused]] static const int once = [] {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    return sigaction(SIGSEGV, &action, &programs_action);
  }();
}

}  // namespace

void explain_host_faults_in(std::uint64_t begin, std::uint64_t size) {
  hidden_ranges = new HiddenRange{begin, size, hidden_ranges};
  install_handler();
}

void survive_lost_host_pages() {
  has_registered_memory = true;
  install_handler();
}

WorkingFor::~WorkingFor() {
  set(nullptr);
  if (const std::uint64_t base = untold_loss.exchange(0))
    notify(&MachineObserver::host_pages_lost, base);
}

void WorkingFor::set(Context* context) { working_for = context; }

}  // namespace cujit::sim::machine
