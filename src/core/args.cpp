#include <cujit/args.hpp>

#include <cstring>

#include <fmt/format.h>

#include <cujit/error.hpp>

#include "core/allocation.hpp"

namespace cujit {

Args& Args::push_bytes(const void* bytes, std::size_t size) {
  const TypeInfo type{.size = static_cast<std::uint32_t>(size)};
  if (bytes == nullptr || size == 0 || size != type.size) {
    throw ArgumentError{fmt::format("push_bytes cannot take {} bytes at {}", size, bytes)};
  }
  return store(this->size(), {type}, {.bytes = bytes});
}

void Args::clear() noexcept {
  types_.clear();
  values_.clear();
  kept_.clear();
}

Args& Args::store(std::size_t index, const detail::ArgumentType& type, detail::Argument value) {
  Kept kept;
  if (value.record != nullptr) kept.record = value.record->shared_from_this();
  if (value.bytes != nullptr && type.type.size <= sizeof value.word) {
    std::memcpy(&value.word, std::exchange(value.bytes, nullptr), type.type.size);
  } else if (value.bytes != nullptr) {
    const auto copy = std::make_shared<std::byte[]>(type.type.size);
    value.bytes = std::memcpy(copy.get(), value.bytes, type.type.size);
    kept.bytes = copy;
  }

  if (index == size()) {
    // `types_` goes last: it is what counts, so a failure here leaves the list as it was.
    kept_.resize(index + 1);
    values_.resize(index + 1);
    types_.resize(index + 1);
  }
  types_[index] = type;
  values_[index] = value;
  kept_[index] = std::move(kept);
  return *this;
}

void Args::check_index(std::size_t index, SourceLocation at) const {
  if (index >= size()) {
    throw ArgumentError{fmt::format("cannot set index {} of {} arguments", index, size()), at};
  }
}

}  // namespace cujit
