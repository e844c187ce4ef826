#pragma once

// What the host asks of the kernel in tensor.cu.

enum class TensorAction {
  load,
  multicast,
  rebuild,
  store,
  add,
  min,
  max,
  inc,
  dec,
  and_,
  or_,
  xor_
};

constexpr unsigned tensor_tile_bytes = 8192;

struct TensorRequest {
  TensorAction action;
  int rank;
  int is_im2col;
  int at[5];
  unsigned short offsets[4];
  unsigned shared_offset;
  unsigned bytes;  // That a load is expected to count.
  // For `rebuild`, which makes the map on the device:
  unsigned long long address;
  unsigned long long strides[4];
  unsigned shape[5], box[5], steps[5];
  int type, swizzle, fill;
};
