#include "loader/trace.hpp"

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <mutex>
#include <string>

#include <fmt/format.h>

#include <cujit/driver.hpp>

#include "loader/driver.hpp"

namespace cujit::detail {
namespace {

std::atomic<bool> printing{false};
std::atomic<bool> hooked{false};

struct Hook {
  std::mutex mutex;
  CallHook function;
};

Hook& hook() {
  static auto& instance = *new Hook;
  return instance;
}

/// An argument, reduced to what is printed of it.
struct Shown {
  enum class As { number, address, structure };

  template <class T>
  Shown(T value) {
    if constexpr (std::is_pointer_v<T>) {
      as = As::address;
      word = reinterpret_cast<std::intptr_t>(value);
    } else if constexpr (!std::is_class_v<T>) {
      as = std::is_same_v<T, CUdeviceptr> ? As::address : As::number;
      word = static_cast<std::int64_t>(value);
    }
  }

  As as = As::structure;
  std::int64_t word = 0;
};

std::string join(std::initializer_list<Shown> arguments) {
  std::string text;
  for (const Shown& argument : arguments) {
    if (!text.empty()) text += ", ";
    switch (argument.as) {
      case Shown::As::number: text += std::to_string(argument.word); break;
      case Shown::As::address: text += fmt::format("{:#x}", argument.word); break;
      case Shown::As::structure: text += "{...}"; break;
    }
  }
  return text;
}

void observe(const char* name, std::initializer_list<Shown> arguments, CUresult result) noexcept {
  thread_local bool in_hook = false;  // A hook that uses cujit is not shown its own calls.
  if (in_hook) return;
  in_hook = true;
  quietly([&] {
    const std::string text = join(arguments);
    if (printing) {
      const char* outcome = nullptr;
      untraced_driver().cuGetErrorName_(result, &outcome);
      std::fprintf(stderr, "cujit: %s(%s) = %s\n", name, text.c_str(),
                   outcome != nullptr ? outcome : std::to_string(result).c_str());
    }
    std::unique_lock lock{hook().mutex};
    const CallHook function = hook().function;
    lock.unlock();
    if (function) function({name, text, result});
  });
  in_hook = false;
}

#define CUJIT_ENTRY(name, version)                                   \
  template <class... Parameters>                                     \
  CUresult CUDAAPI traced_##name(Parameters... arguments) {          \
    const CUresult result = untraced_driver().name##_(arguments...); \
    observe(#name, {arguments...}, result);                          \
    return result;                                                   \
  }
CUJIT_DRIVER_ENTRIES(CUJIT_ENTRY)
#undef CUJIT_ENTRY

#define CUJIT_ENTRY(name, version) traced_##name,
constexpr DriverTable traced{CUJIT_DRIVER_ENTRIES(CUJIT_ENTRY)};
#undef CUJIT_ENTRY

}  // namespace

const DriverTable& traced_driver() noexcept { return traced; }

bool is_observed() noexcept { return printing || hooked; }

void set_printing(bool on) {
  printing = on;
  refresh_driver_table();
}

}  // namespace cujit::detail

cujit::CallHook cujit::set_call_hook(CallHook hook) {
  const std::lock_guard lock{detail::hook().mutex};
  detail::hooked = static_cast<bool>(hook);
  detail::refresh_driver_table();
  return std::exchange(detail::hook().function, std::move(hook));
}
