#pragma once

#include <vector>

#include <cujit/device_span.hpp>

/// Blocking copies and fills. Each first waits for the streams that have used the memory, and is
/// complete on return. Stream has the same verbs in stream order.
namespace cujit {

namespace detail {

/// Both act in stream order, or block if `stream` is null.
CUJIT_API void copy(const Stream* stream, const Bytes& from, const Bytes& to,
                    std::size_t element_size, SourceLocation at);
CUJIT_API void fill(const Stream* stream, const Bytes& memory, const void* value,
                    std::size_t element_size, SourceLocation at);

template <GpuMemory M>
std::vector<Value<M>> download(const Stream* stream, const M& memory, SourceLocation at) {
  if constexpr (std::is_same_v<Value<M>, bool>) {  // std::vector<bool> holds bits, not bools.
    const auto bytes = download(stream, memory.template as<const unsigned char>(at), at);
    return {bytes.begin(), bytes.end()};
  } else {
    std::vector<Value<M>> values(memory.size());
    copy(stream, memory.bytes(), bytes_of(values), sizeof(Value<M>), at);
    return values;
  }
}

}  // namespace detail

/// Copies between any two kinds of memory, on any devices.
/// Throws ArgumentError if the sizes differ or the ranges overlap.
template <AnyMemory From, AnyMemory To>
  requires detail::CopiesTo<From, To>
void copy(const From& from, To&& to, SourceLocation at = {}) {
  detail::copy(nullptr, detail::bytes_of(from), detail::bytes_of(to), sizeof(detail::Value<To>),
               at);
}

/// Sets every element. Types of 8, 16 and 32 bits take one driver call; any other works too.
template <GpuMemory M>
  requires detail::CopiesTo<M, M>
void fill(const M& memory, const detail::Value<M>& value, SourceLocation at = {}) {
  detail::fill(nullptr, memory.bytes(), &value, sizeof(value), at);
}

template <GpuMemory M>
std::vector<detail::Value<M>> download(const M& memory, SourceLocation at = {}) {
  return detail::download(nullptr, memory, at);
}

}  // namespace cujit
