#include "sim/machine/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string_view>
#include <utility>

#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {
namespace {

constexpr std::string_view calls_before_init[] = {"cuInit", "cuDriverGetVersion", "cuGetErrorName",
                                                  "cuGetErrorString", "cuGetProcAddress"};

/// Host functions may call nothing, but the real driver lets these pass.
constexpr std::string_view calls_in_callbacks[] = {"cuStreamQuery", "cuStreamIsCapturing",
                                                   "cuEventQuery", "cuEventRecord"};

void inject_faults(const std::vector<InjectedFault>& faults, std::string_view call, bool counts) {
  static auto& calls_seen = *new std::vector<std::uint64_t>(faults.size());
  CUresult code = CUDA_SUCCESS;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (faults[i].call.empty() ? !counts : faults[i].call != call) continue;
    if (++calls_seen[i] == faults[i].occurrence || faults[i].occurrence == 0) code = faults[i].code;
  }
  if (code == CUDA_SUCCESS) return;
  tell_user(fmt::format("injected {} into {}", error_name(code), call));
  fail(code);
}

std::string show(const Argument& argument) {
  if (argument.kind == Argument::Kind::opaque) return "{...}";
  if (argument.kind == Argument::Kind::number) {
    return std::to_string(static_cast<std::int64_t>(argument.bits));
  }
  if (argument.kind == Argument::Kind::address || argument.bits == 0) {
    return fmt::format("{:#x}", argument.bits);
  }
  return fmt::format("{:?}", std::string_view{reinterpret_cast<const char*>(argument.bits)});
}

void log_call(const Entry& entry, const Argument* argument, CUresult result) {
  std::string list;
  for (std::string_view names = entry.parameters; !names.empty(); ++argument) {
    const std::size_t end = std::min(names.find(','), names.size());
    list += fmt::format("{}{}={}", list.empty() ? "" : ",", names.substr(0, end), show(*argument));
    names.remove_prefix(std::min(end + 1, names.size()));
  }
  tell_user(fmt::format("{}({}) = {}", entry.name, list, error_name(result)));
}

}  // namespace

void Call::begin() {
  Machine& machine = Machine::get();
  if (is_forked_child()) {
    // The lock may have been held by a thread that this process lacks.
    const auto* found = std::ranges::find(calls_before_init, entry_.name);
    require(found != std::end(calls_before_init) && found != calls_before_init,
            CUDA_ERROR_NOT_INITIALIZED);
    return;
  }
  machine.mutex.lock();
  locked_ = true;
  if (entry_.needs == Entry::Needs::unknown) {
    entry_.needs = std::ranges::count(calls_before_init, entry_.name) != 0
                       ? Entry::Needs::nothing
                       : Entry::Needs::initialization;
  }
  const bool ordinary = entry_.needs == Entry::Needs::initialization;
  if (ordinary) {
    machine.require_initialized();
    ThreadState& thread = this_thread();
    require(!thread.in_callback || std::ranges::count(calls_in_callbacks, entry_.name) != 0,
            CUDA_ERROR_NOT_PERMITTED);
    thread.per_thread_default = entry_.per_thread;
  }
  if (!machine.config.faults.empty()) inject_faults(machine.config.faults, entry_.name, ordinary);
}

CUresult Call::end(CUresult result) {
  Machine& machine = Machine::get();
  if (std::exchange(locked_, false)) machine.mutex.unlock();
  if (machine.config.log_calls) log_call(entry_, arguments_, result);
  return result;
}

CUresult Call::end(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return end(failure->code());
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return end(CUDA_ERROR_OUT_OF_MEMORY);
  tell_user(fmt::format("{} failed: {}", entry_.name, error.what()));
  return end(CUDA_ERROR_UNKNOWN);
}

CUresult refuse(const char* name) {
  Entry entry{name, "", false, Entry::Needs::nothing};
  Call call{entry, nullptr};
  try {
    call.begin();
    fail_unsupported(name);
  } catch (const std::exception& error) {
    return call.end(error);
  }
}

}  // namespace cujit::sim::machine
