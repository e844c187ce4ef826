#pragma once

#include <cuda.h>

#include <cstdint>
#include <exception>
#include <type_traits>

namespace cujit::sim::machine {

/// One entry point.
struct Entry {
  const char* name;
  const char* parameters;  ///< Their names, separated by ", ".
  bool per_thread;         ///< Whether stream 0 is the thread's own stream.
  enum class Needs : std::uint8_t { unknown, nothing, initialization } needs = Needs::unknown;
};

/// An argument, as the log shows it.
struct Argument {
  enum class Kind : std::uint8_t { opaque, number, address, text };

  Argument() = default;
  template <class T>
  Argument(const T& value) {
    if constexpr (std::is_pointer_v<T>) {
      kind = std::is_same_v<T, const char*> ? Kind::text : Kind::address;
      bits = reinterpret_cast<std::uintptr_t>(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      kind = std::is_same_v<T, CUdeviceptr> ? Kind::address : Kind::number;
      bits = static_cast<std::uint64_t>(value);
    }
  }

  Kind kind = Kind::opaque;
  std::uint64_t bits = 0;
};

/// What happens around every call: the lock, the common checks, injected faults and the log.
class Call {
 public:
  /// `arguments` has one element for each of the entry's parameters.
  Call(Entry& entry, const Argument* arguments) : entry_{entry}, arguments_{arguments} {}

  /// Throws if the call may not go ahead. One `end` follows either way.
  void begin();
  CUresult end(CUresult result);
  CUresult end(const std::exception& error);

 private:
  Entry& entry_;
  const Argument* arguments_;
  bool locked_ = false;
};

/// Prints one line of `--log-calls`.
void log_call(const Entry& entry, const Argument* arguments, const char* result);

/// The whole of an entry point that is not simulated.
CUresult refuse(const char* name);

}  // namespace cujit::sim::machine
