#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "compile/wire.hpp"

namespace cujit::detail {

/// A 128-bit hash: safe against accidents, not against an adversary.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  std::string hex() const;

  friend constexpr auto operator<=>(const Digest&, const Digest&) = default;
};

void fields(MaybeConst<Digest> auto& digest, auto& visit) { visit(digest.high, digest.low); }

Digest digest_of_bytes(std::string_view bytes);

/// Of anything `Writer` takes. No two lists of values of the same types run together.
template <class... Values>
Digest digest_of(const Values&... values) {
  Writer writer;
  writer.bytes.reserve(512);
  return digest_of_bytes(writer(values...).bytes);
}

}  // namespace cujit::detail
