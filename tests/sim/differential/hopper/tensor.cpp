#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "../kernels/tensor_request.cuh"
#include "gpu.hpp"

namespace cujit::differential {
namespace {

constexpr std::size_t tensor_bytes = 65536;
constexpr unsigned element_bytes[]{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
/// `tensormap.replace` numbers the types in another order than the driver does.
constexpr int device_types[]{0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};

using Sizes = std::vector<unsigned>;
using Offsets = std::vector<int>;

/// Axes are innermost first.
struct Copy {
  TensorAction action = TensorAction::load;
  unsigned type = CU_TENSOR_MAP_DATA_TYPE_UINT16;
  Sizes shape{};
  Sizes box{};  ///< For im2col, the channels and the pixels.
  Offsets at{};
  Sizes steps{};
  unsigned swizzle = 0;
  unsigned interleave = 0;
  unsigned fill = 0;
  unsigned shared_offset = 0;
  Offsets lower{};  ///< Empty unless it is im2col.
  Offsets upper{};
  Sizes offsets{};
  bool is_random = false;  ///< Otherwise each 16 bits hold their own index, which a dump shows.
  bool has_ties = false;   ///< Whether each 32 bits are half way between two tf32, some subnormal.

  [[nodiscard]] unsigned unit() const {
    return interleave != 0 ? 8U << interleave : element_bytes[type];
  }

  [[nodiscard]] std::string name() const {
    const auto list = [](const auto& values) { return fmt::format("{}", fmt::join(values, ",")); };
    return fmt::format(
               "action{}/type{}/shape{}/box{}/at{}/steps{}/swizzle{}/interleave{}/fill{}/to{}",
               static_cast<int>(action), type, list(shape), list(box), list(at), list(steps),
               swizzle, interleave, fill, shared_offset) +
           (has_ties ? "/ties" : "") +
           (lower.empty() ? ""
                          : fmt::format("/lower{}/upper{}/offsets{}", list(lower), list(upper),
                                        list(offsets)));
  }
};

Bytes contents_for(const Copy& copy, std::size_t bytes, unsigned seed, std::uint16_t first) {
  Bytes made = random_bytes(bytes, seed);
  for (std::size_t i = 0; !copy.is_random && i < bytes; i += 2, ++first)
    std::memcpy(&made[i], &first, 2);
  for (std::size_t i = 0; copy.has_ties && i < bytes; i += 4) {
    made[i] = 0;
    made[i + 1] = (made[i + 1] & 0xe0U) | 0x10U;
    if (i % 3 == 0) made[i + 3] &= 0x80U;
  }
  return made;
}

TensorRequest request_for(const Copy& copy, CUdeviceptr address) {
  TensorRequest request{};
  request.action = copy.action;
  request.rank = static_cast<int>(copy.shape.size());
  request.is_im2col = copy.lower.empty() ? 0 : 1;
  request.shared_offset = copy.shared_offset;
  request.address = address;
  request.type = device_types[copy.type];
  request.swizzle = static_cast<int>(copy.swizzle);
  request.fill = static_cast<int>(copy.fill);
  std::ranges::copy(copy.at, request.at);
  std::ranges::copy(copy.offsets, request.offsets);
  std::ranges::copy(copy.shape, request.shape);
  std::ranges::copy(copy.box, request.box);
  std::ranges::fill(request.steps, 1);
  std::ranges::copy(copy.steps, request.steps);
  unsigned long long stride = (copy.shape[0] * copy.unit() + 63) / 32 * 32;
  for (std::size_t axis = 1; axis < copy.shape.size(); stride *= copy.shape[axis++]) {
    request.strides[axis - 1] = stride;
  }
  request.bytes = copy.unit();
  const std::size_t whole_axis =
      copy.interleave == 0 || request.is_im2col != 0 ? 0 : copy.shape.size() - 2;
  for (std::size_t axis = 0; axis < copy.box.size(); ++axis) {
    // An interleaved copy takes one slice of the channels.
    if (axis == whole_axis && copy.interleave != 0) continue;
    const unsigned step = request.is_im2col != 0 || axis == whole_axis ? 1 : request.steps[axis];
    request.bytes *= (copy.box[axis] + step - 1) / step;
  }
  return request;
}

Words run_copy(Gpu& gpu, const Copy& copy) {
  TensorRequest request = request_for(copy, gpu.in);
  const std::vector<cuuint64_t> shape{copy.shape.begin(), copy.shape.end()};
  const std::vector<cuuint64_t> strides{request.strides, request.strides + 4};
  const auto encode = [&](auto entry, CUtensorMap& map, auto... box) {
    must(entry(&map, static_cast<CUtensorMapDataType>(copy.type),
               static_cast<unsigned>(shape.size()), reinterpret_cast<void*>(gpu.in), shape.data(),
               strides.data(), box..., request.steps,
               static_cast<CUtensorMapInterleave>(copy.interleave),
               static_cast<CUtensorMapSwizzle>(copy.swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
               static_cast<CUtensorMapFloatOOBfill>(copy.fill)));
  };
  CUtensorMap map{};
  if (copy.lower.empty()) {
    encode([](auto... all) { return ATTEMPT(cuTensorMapEncodeTiled, all...); }, map, request.box);
  } else {
    encode([](auto... all) { return ATTEMPT(cuTensorMapEncodeIm2col, all...); }, map,
           copy.lower.data(), copy.upper.data(), copy.box[0], copy.box[1]);
  }
  CUdeviceptr before = gpu.in + Gpu::buffer_bytes - tensor_tile_bytes;
  gpu.upload(gpu.in, contents_for(copy, tensor_bytes, 3, 1));
  gpu.upload(before, contents_for(copy, tensor_tile_bytes, 4, 0xe000));
  const unsigned blocks = copy.action == TensorAction::multicast ? 2 : 1;
  must(gpu.try_launch(gpu.kernel("tensor.cu", "copy"),
                      {.grid = {blocks, 1, 1}, .cluster = {blocks, 1, 1}},
                      {&map, &request, &before, &gpu.out}));
  Words words;
  if (copy.action < TensorAction::store) {
    gpu.download(gpu.out, std::size_t{blocks} * (tensor_tile_bytes + 8), words);
  } else {
    gpu.download(gpu.in, tensor_bytes, words);
  }
  return words;
}

class Dice {
 public:
  unsigned roll(unsigned low, unsigned high) {
    return low + static_cast<unsigned>(random_() % (high - low + 1));
  }
  int between(int low, int high) {
    return low + static_cast<int>(roll(0, static_cast<unsigned>(high - low)));
  }

 private:
  std::mt19937 random_{18};
};

/// A small tensor with a box that often hangs over its edges.
Copy random_copy(Dice& dice, TensorAction action, unsigned rank, bool is_im2col) {
  const bool loads = action < TensorAction::store;
  Copy copy{.action = action, .type = dice.roll(0, 10)};
  copy.swizzle = dice.roll(0, 3);
  copy.fill = copy.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 ? dice.roll(0, 1) : 0;
  copy.shared_offset = 128 * dice.roll(0, 7);
  const unsigned chunk = 16 / element_bytes[copy.type];
  const unsigned chunks = copy.swizzle != 0 && dice.roll(0, 3) != 0
                              ? 1U << copy.swizzle
                              : dice.roll(1, copy.swizzle != 0 ? 1U << copy.swizzle : 5);
  copy.shape = {dice.roll(chunk, 8 * chunk)};
  copy.box = {chunk * chunks};
  copy.at = {dice.between(loads ? -1 : 0, 1) * static_cast<int>(chunk)};
  copy.steps = {1};
  for (unsigned axis = 1; axis < rank; ++axis) {
    copy.shape.push_back(dice.roll(2, rank < 4 ? 12 : 4));
    copy.steps.push_back(dice.roll(0, 2) == 0 ? dice.roll(2, 3) : 1);
    if (!is_im2col) {
      copy.box.push_back(dice.roll(1, rank == 2 ? 20 : rank == 3 ? 6 : axis < 3 ? 3 : 2));
      copy.at.push_back(dice.between(loads && dice.roll(0, 2) == 0 ? -1 : 0, 1));
    } else if (axis + 1 < rank) {
      copy.lower.push_back(loads ? dice.between(-2, 0) : 0);
      copy.upper.push_back(dice.between(-1, loads ? 1 : 0));
      copy.offsets.push_back(loads ? dice.roll(0, 2) : 0);
      copy.at.push_back(dice.between(copy.lower.back(),
                                     static_cast<int>(copy.shape.back()) - 1 + copy.upper.back()));
    } else {
      copy.box.push_back(dice.roll(1, 40));
      copy.at.push_back(dice.between(0, 1));
    }
  }
  return copy;
}

/// Its axes are the spatial ones, the slices of channels and the images.
Copy interleaved_copy(Dice& dice, TensorAction action, unsigned rank, bool is_im2col) {
  const bool loads = action < TensorAction::store;
  Copy copy{.action = action, .type = dice.roll(6, 9), .interleave = dice.roll(1, 2)};
  copy.swizzle = copy.interleave == 2 ? 1 : dice.roll(0, 3);
  copy.fill = dice.roll(0, 1);
  copy.shared_offset = 128 * dice.roll(0, 7);
  copy.box = {16 / element_bytes[copy.type] * dice.roll(1, 2)};
  if (is_im2col) copy.box.push_back(dice.roll(1, 40));
  for (unsigned axis = 0; axis < rank; ++axis) {
    copy.shape.push_back(dice.roll(3, axis == 0 ? 9 : 4));
    copy.steps.push_back(dice.roll(0, 2) == 0 ? 2 : 1);
    copy.at.push_back(dice.between(loads && !is_im2col && axis == 0 ? -2 : 0, 1));
    if (!is_im2col && axis != 0) copy.box.push_back(dice.roll(1, 2));
    if (!is_im2col || axis + 2 >= rank) continue;
    copy.lower.push_back(loads ? dice.between(-2, 0) : 0);
    copy.upper.push_back(dice.between(-1, loads ? 1 : 0));
    copy.offsets.push_back(loads ? dice.roll(0, 1) : 0);
  }
  return copy;
}

void add_copy_to(Scenarios& scenarios, const Copy& copy) {
  scenarios.emplace_back(copy.name(), [=](Gpu& gpu) { return run_copy(gpu, copy); });
}

}  // namespace

void add_tensor_scenarios(Scenarios& scenarios) {
  using enum TensorAction;
  const auto add_copy = [&](const Copy& copy) { add_copy_to(scenarios, copy); };
  Dice dice;
  for (unsigned round = 0; round < 8; ++round) {
    for (unsigned rank = 1; rank <= 5; ++rank) {
      for (const TensorAction action : {load, load, store, round % 2 == 0 ? multicast : rebuild}) {
        add_copy(random_copy(dice, action, rank, false));
        if (rank >= 3 && action != rebuild) add_copy(random_copy(dice, action, rank, true));
      }
    }
  }
  for (unsigned type = 0; type < std::size(element_bytes); ++type) {
    const unsigned row = 128 / element_bytes[type];
    Copy copy{.type = type, .shape = {row, 30}, .box = {row, 32}, .at = {0, 0}, .is_random = true};
    const bool is_float = type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    copy.fill = is_float ? 1 : 0;
    std::vector actions{load, rebuild, store};
    if (type >= 2 && type != 5) actions.push_back(add);
    if ((type >= 2 && type <= 6) || type == 9) actions.insert(actions.end(), {min, max});
    if (type == 2) actions.insert(actions.end(), {inc, dec});
    if (type == 2 || type == 4) actions.insert(actions.end(), {and_, or_, xor_});
    for (const TensorAction action : actions) {
      copy.action = action;
      add_copy(copy);
    }
  }
  for (const unsigned type : {7U, 10U, 11U, 12U}) {
    for (const TensorAction action : {load, store, add}) {
      add_copy({.action = action,
                .type = type,
                .shape = {32, 30},
                .box = {32, 32},
                .at = {0, 0},
                .is_random = true,
                .has_ties = true});
    }
  }
  add_copy({.action = add,
            .type = 2,
            .shape = {8, 5, 4},
            .box = {8, 9},
            .at = {0, 1, 0},
            .lower = {0},
            .upper = {0}});
  add_copy({.shape = {64, 8}, .box = {32, 4}, .at = {8, 1}, .steps = {2, 1}});
  add_copy({.shape = {64, 8}, .box = {32, 4}, .at = {1 << 30, -(1 << 30)}});
  add_copy({.action = xor_, .type = 3, .shape = {64, 8}, .box = {32, 4}, .at = {0, 0}});
  add_copy({.type = 2, .shape = {4, 4, 4}, .box = {1, 1, 1}, .at = {0, 0, 0}, .interleave = 1});
  for (unsigned round = 0; round < 60; ++round) {
    add_copy(interleaved_copy(dice, round % 4 == 3 ? store : load, 3 + round % 3, round % 5 >= 3));
  }
}

void add_invalid_scenarios(Scenarios& scenarios) {
  using enum TensorAction;
  const auto add_copy = [&](const Copy& copy) { add_copy_to(scenarios, copy); };
  add_copy({.shape = {64, 8}, .box = {32, 4}, .at = {3, 1}});
  add_copy({.shape = {64, 8}, .box = {32, 4}, .at = {0, 1}, .shared_offset = 16});
  add_copy({.action = store, .shape = {64, 8}, .box = {32, 4}, .at = {0, -1}});
  add_copy({.action = inc, .type = 7, .shape = {64, 8}, .box = {32, 4}, .at = {0, 0}});
  add_copy({.action = min, .type = 7, .shape = {64, 8}, .box = {32, 4}, .at = {0, 0}});
  add_copy({.action = xor_, .type = 5, .shape = {64, 8}, .box = {32, 4}, .at = {0, 0}});
  add_copy({.action = add, .type = 1, .shape = {64, 8}, .box = {32, 4}, .at = {0, 0}});
  add_copy({.action = add, .type = 5, .shape = {64, 8}, .box = {32, 4}, .at = {0, 0}});
  add_copy({.shape = {8, 5, 4}, .box = {8, 9}, .at = {0, -2, 0}, .lower = {-1}, .upper = {0}});
  add_copy({.shape = {8, 5, 4}, .box = {8, 9}, .at = {0, 4, 0}, .lower = {0}, .upper = {-1}});
  add_copy({.action = store,
            .shape = {8, 5, 4},
            .box = {8, 9},
            .at = {0, 0, 0},
            .lower = {-1},
            .upper = {1}});
  add_stray_scenarios(scenarios);
}

}  // namespace cujit::differential
