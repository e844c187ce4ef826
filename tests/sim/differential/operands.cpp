#include "operands.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace cujit::differential {
namespace {

using Word = std::uint64_t;
using Words = std::vector<Word>;
using Random = std::mt19937_64;  // Fixed by the standard, unlike its distributions.
using enum Type::Values;

constexpr Type all_types[] = {
    {"pred", predicate, 1},
    {"b8", integer, 8},
    {"u8", integer, 8},
    {"s8", integer, 8},
    {"b16", integer, 16},
    {"u16", integer, 16},
    {"s16", integer, 16},
    {"b32", integer, 32},
    {"u32", integer, 32},
    {"s32", integer, 32},
    {"b64", integer, 64},
    {"u64", integer, 64},
    {"s64", integer, 64},
    {"u16x2", integer, 16, 2},
    {"s16x2", integer, 16, 2},
    {"b8x4", integer, 8, 4},
    {"e4m3x2", integer, 8, 2},
    {"e5m2x2", integer, 8, 2},
    {"count", bit_count, 32},
    {"few32", few, 32},
    {"few64", few, 64},
    {"f16", floating, 16, 1, 10},
    {"f16x2", floating, 16, 2, 10},
    {"bf16", floating, 16, 1, 7},
    {"bf16x2", floating, 16, 2, 7},
    {"tf32", floating, 32, 1, 23},
    {"f32", floating, 32, 1, 23},
    {"f32x2", floating, 32, 2, 23},
    {"f64", floating, 64, 1, 52},
    {"whole_f16x2", whole_float, 16, 2, 10},
    {"whole_bf16x2", whole_float, 16, 2, 7},
    {"whole_f32", whole_float, 32, 1, 23},
    {"whole_f64", whole_float, 64, 1, 52},
    {"mild_f16", mild_float, 16, 1, 10},
    {"mild_f16x2", mild_float, 16, 2, 10},
    {"mild_bf16x2", mild_float, 16, 2, 7},
    {"mild_f32", mild_float, 32, 1, 23},
    {"mild_f64", mild_float, 64, 1, 52},
};

Word low_bits(int count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }
int bias_of(const Type& type) { return (1 << (type.bits - type.fraction_bits - 2)) - 1; }
Word sign_of(const Type& type) { return Word{1} << (type.bits - 1); }

int between(Random& random, int low, int high) {
  return low + static_cast<int>(random() % static_cast<Word>(high - low + 1));
}

Word compose(const Type& type, int exponent, Word fraction) {
  const int biased = std::clamp(exponent + bias_of(type), 0, 2 * bias_of(type));
  return static_cast<Word>(biased) << type.fraction_bits | fraction;
}

/// Truncates, and clamps the exponent.
Word encode(const Type& type, double value) {
  if (value == 0) return 0;
  int exponent = 0;
  const double fraction = 2 * std::frexp(std::abs(value), &exponent) - 1;
  return (value < 0 ? sign_of(type) : 0) |
         compose(type, exponent - 1, static_cast<Word>(std::ldexp(fraction, type.fraction_bits)));
}

Words float_edges(const Type& type) {
  const Word sign = sign_of(type);
  const Word normal = Word{1} << type.fraction_bits;
  const Word infinity = sign - normal;
  const Word one = encode(type, 1);
  const Word quiet = infinity | normal >> 1 | normal >> 3 | 1;
  const Word signaling = sign | infinity | normal >> 2 | 2;
  Words edges{0,           sign,
              one,         sign | one,
              infinity,    sign | infinity,
              quiet,       1,
              signaling,   infinity - 1,
              normal,      sign | (normal - 1),
              one - 1,     one + 1,
              sign - 1,    sign | (infinity - 1),
              normal + 1,  sign | normal,
              infinity | 1};
  for (const double value :
       {0.5,           -0.5,   1.5,     -2.5,    3.0,      255.5,           -128.5,
        448.0,         464.0,  61440.0, 65520.0, -32768.5, 0x1p31,          -0x1p31,
        0x1p32,        0x1p63, 0x1p64,  0x1p127, 0x1p-25,  0x1.ffffffp-127, 0x1.fffffep-127,
        0x1.ffffffp127}) {
    edges.push_back(encode(type, value));
  }
  return edges;
}

Words integer_edges(const Type& type) {
  const Word sign = sign_of(type);
  Words edges{0, 1, ~Word{0}, sign, sign - 1, 2, ~Word{1}, sign + 1, 0x5555555555555555, 7};
  for (const int bit : {7, 8, 15, 16, 23, 24, 31, 32}) {
    edges.insert(edges.end(), {(Word{1} << bit) - 1, Word{1} << bit, ~(Word{1} << bit)});
  }
  edges.insert(edges.end(), {2049, 65519, 65520, 0x1000001, 0x1000003, (Word{1} << 53) + 1});
  return edges;
}

Words element_edges(const Type& type) {
  switch (type.values) {
    case integer: return integer_edges(type);
    case floating: return float_edges(type);
    case predicate: return {0, 1};
    case bit_count: return {0, 1, 31, 32, 33, 63, 64, 8, 255, 256, ~Word{0}, 15, 16, 17, 257, 65};
    default: return {};
  }
}

Words edges_of(const Type& type) {
  Words distinct;
  for (const Word edge : element_edges(type)) {
    const Word masked = edge & low_bits(type.bits);
    if (std::ranges::find(distinct, masked) == distinct.end()) distinct.push_back(masked);
  }
  Words packed(distinct.size());
  for (std::size_t i = 0; i < packed.size(); ++i) {
    for (int element = 0; element < type.elements; ++element) {
      packed[i] |= distinct[(i + 5 * static_cast<Word>(element)) % distinct.size()]
                   << (element * type.bits);
    }
  }
  return packed;
}

Word random_float(const Type& type, Random& random) {
  const Word sign = random() & sign_of(type);
  Word fraction = random() & low_bits(type.fraction_bits);
  if (type.values == mild_float) return sign | compose(type, between(random, -3, 2), fraction);
  // Short fractions give exact results and ties.
  if (random() % 2 == 0) fraction &= ~low_bits(between(random, 0, type.fraction_bits));
  const int bias = bias_of(type);
  const std::pair<int, int> exponents[] = {{-bias, bias}, {-2, 2},         {-2, 2},
                                           {-28, 18},     {-8, 66},        {-bias - 2, -bias + 3},
                                           {-152, -122},  {bias - 2, bias}};
  const auto [low, high] = exponents[random() % std::size(exponents)];
  return sign | compose(type, between(random, low, high), fraction);
}

Word random_element(const Type& type, Random& random) {
  const Word word = random();
  switch (type.values) {
    case integer: {
      if (random() % 2 == 0) return word;
      const Word small = word & low_bits(between(random, 1, type.bits));
      return random() % 2 == 0 ? small : ~small;
    }
    case predicate: return word;
    case bit_count: return word % 3 == 0 ? random() % 70 : random() % 33;
    case few: return (word & 1) | (word & 2) << (type.bits - 2);
    case whole_float: return encode(type, between(random, -4, 4));
    default: return random_float(type, random);
  }
}

Word random_value(const Type& type, Random& random) {
  Word value = 0;
  for (int element = 0; element < type.elements; ++element) {
    value |= (random_element(type, random) & low_bits(type.bits)) << (element * type.bits);
  }
  return value;
}

/// Drops the least important edges until their combinations fit, and counts those.
std::size_t trim_to_fit(std::vector<Words>& edges, std::size_t limit) {
  for (;;) {
    double combinations = 1;
    for (const Words& list : edges) combinations *= static_cast<double>(list.size());
    if (combinations <= static_cast<double>(limit)) return static_cast<std::size_t>(combinations);
    std::ranges::max_element(edges, {}, &Words::size)->pop_back();
  }
}

}  // namespace

Word Type::element(Word word, int index) const { return word >> (index * bits) & low_bits(bits); }

double Type::to_double(Word element) const {
  const Word fraction = element & low_bits(fraction_bits);
  const int biased = static_cast<int>((element & (sign_of(*this) - 1)) >> fraction_bits);
  const int bias = bias_of(*this);
  const Word significand = biased == 0 ? fraction : fraction | Word{1} << fraction_bits;
  double size =
      std::ldexp(static_cast<double>(significand), std::max(biased, 1) - bias - fraction_bits);
  if (biased > 2 * bias) {
    using Limits = std::numeric_limits<double>;
    size = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  }
  return (element & sign_of(*this)) != 0 ? -size : size;
}

const Type* find_type(std::string_view name) {
  const auto* found = std::ranges::find(all_types, name, &Type::name);
  return found == std::end(all_types) ? nullptr : found;
}

Words make_operands(std::span<const Type* const> types, unsigned threads) {
  std::vector<Words> edges;
  for (const Type* type : types) edges.push_back(edges_of(*type));
  std::vector<Words> crossed = edges;
  const std::size_t combinations = trim_to_fit(crossed, threads * 7 / 8);

  Random random{types.size()};
  Words operands;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    std::size_t rest = thread;
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (thread < combinations) {
        operands.push_back(crossed[i][rest % crossed[i].size()]);
        rest /= crossed[i].size();
      } else if (types.size() > 2 && !edges[i].empty() && random() % 4 == 0) {
        operands.push_back(edges[i][random() % edges[i].size()]);
      } else {
        operands.push_back(random_value(*types[i], random));
      }
    }
  }
  return operands;
}

}  // namespace cujit::differential
