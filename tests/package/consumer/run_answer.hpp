#pragma once

#include <cujit/cujit.hpp>

inline int run_answer(const cujit::Kernel& kernel) {
  const cujit::Stream stream{kernel.context()};
  const auto out = stream.alloc<int>(1);
  stream.launch(kernel, {.grid = 1, .block = 1}, out);
  return stream.download(out).at(0);
}
