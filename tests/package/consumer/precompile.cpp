#include <cstdio>

#include <app/gpu.hpp>

#include "run_answer.hpp"

int main() {
  if (cujit::nvrtc_info().found) return 1;
  const cujit::Device device{0};
  const cujit::Kernel kernel = app::gpu::answer_cu().kernel(device, "answer<int, 0>");
  std::printf("precompiled: %d\n", run_answer(kernel));
}
