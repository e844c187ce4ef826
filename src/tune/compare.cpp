#include "tune/compare.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>

#include <fmt/format.h>

namespace cujit::detail {
namespace {

using Span = std::span<const std::byte>;

template <class T>
bool passes(T actual, T expected, const Tolerance& tolerance) {
  if constexpr (std::is_floating_point_v<T>) {
    const double error = std::abs(double{actual} - double{expected});
    if (std::isfinite(error)) {
      return error <= tolerance.absolute + tolerance.relative * std::abs(double{expected}) ||
             error == 0;
    }
  }
  return actual == expected;
}

template <class T>
std::optional<std::string> mismatch_as(Span actual, Span expected, const Tolerance& tolerance) {
  for (std::size_t offset = 0; offset < actual.size(); offset += sizeof(T)) {
    T got;
    T wanted;
    std::memcpy(&got, &actual[offset], sizeof(T));
    std::memcpy(&wanted, &expected[offset], sizeof(T));
    if (!passes(got, wanted, tolerance)) {
      return fmt::format("element {} is {}, not {}", offset / sizeof(T), got, wanted);
    }
  }
  return std::nullopt;
}

template <class Signed>
auto for_integers(const TypeInfo& element) {
  return element.kind == TypeInfo::Kind::signed_integer ? mismatch_as<Signed>
                                                        : mismatch_as<std::make_unsigned_t<Signed>>;
}

auto comparison_for(const TypeInfo& element) {
  if (element.kind == TypeInfo::Kind::floating) {
    return element.size == sizeof(float) ? mismatch_as<float> : mismatch_as<double>;
  }
  switch (element.size) {
    case 1: return for_integers<std::int8_t>(element);
    case 2: return for_integers<std::int16_t>(element);
    case 4: return for_integers<std::int32_t>(element);
    default: return for_integers<std::int64_t>(element);
  }
}

}  // namespace

std::optional<std::string> first_mismatch(Span actual, Span expected, const TypeInfo& element,
                                          const Tolerance& tolerance) {
  return comparison_for(element)(actual, expected, tolerance);
}

}  // namespace cujit::detail
