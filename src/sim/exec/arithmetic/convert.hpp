#pragma once

#include "sim/exec/arithmetic/format.hpp"

namespace cujit::sim::arithmetic {

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

/// Takes `.rni`, `.rzi`, `.rmi` or `.rpi`.
std::optional<Rounding> accept_whole_rounding(Decoder& decoder);

/// The handler that rounds a float, or a double, to a whole number.
Handler whole_number_handler(Rounding rounding, bool is_double);

void decode_float_to_float(Decoder& decoder, Type to, Type from);

/// Decodes a conversion to or from a pair of floats of 8 bits or fewer, if this is one.
bool decode_tiny_floats(Decoder& decoder);

}  // namespace cujit::sim::arithmetic
