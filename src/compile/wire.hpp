#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <cujit/arch.hpp>

/// The one serialisation, for files, cache keys and workers. A number is 8 bytes, least significant
/// first; a string or a list is its size and then its items; a struct is what its `fields` lists.
namespace cujit::detail {

/// Matches `T` and `const T`, so that one `fields` serves for reading and writing.
template <class Given, class T>
concept MaybeConst = std::is_same_v<std::remove_const_t<Given>, T>;

void fields(MaybeConst<Arch> auto& arch, auto& visit) {
  visit(arch.major, arch.minor, arch.suffix);
}

class Writer {
 public:
  template <class... Values>
  Writer& operator()(const Values&... values) {
    (write(values), ...);
    return *this;
  }

  std::string bytes;

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      char number[8];
      for (unsigned i = 0; i < 8; ++i) {
        number[i] = static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
      }
      bytes.append(number, sizeof number);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      write(std::string_view{value}.size());
      bytes.append(value);
    } else if constexpr (requires { value.begin(); }) {
      write(value.size());
      for (const auto& item : value) write(item);
    } else {
      fields(value, *this);
    }
  }
};

/// Never reads past the end or allocates more than the input justifies, whatever the bytes are.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_{bytes} {}

  template <class... Values>
  Reader& operator()(Values&... values) {
    (read(values), ...);
    return *this;
  }

  /// Whether the bytes were exactly what was read.
  bool succeeded() const { return !failed_ && rest_.empty(); }

 private:
  std::string_view take(std::uint64_t size) {
    failed_ = failed_ || size > rest_.size();
    const std::string_view taken = failed_ ? std::string_view{} : rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t take_number() {
    const std::string_view bytes = take(8);
    std::uint64_t number = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) {
      number = number << 8U | static_cast<unsigned char>(bytes[i]);
    }
    return number;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(take_number());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(take_number());
    } else if constexpr (requires { value.emplace_back(); }) {
      for (auto count = take_number(); count > 0 && !failed_; --count) read(value.emplace_back());
    } else {
      fields(value, *this);
    }
  }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace cujit::detail
