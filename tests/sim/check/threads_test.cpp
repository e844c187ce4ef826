// check_threads FILE KERNEL: launches a kernel of threads_test.cu, and prints its total if each
// of its threads has added to its own element exactly once.

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include <cujit/cujit.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  constexpr int threads = 200 * 64;
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const cujit::Stream other{device, {.unordered = true}};
  std::vector<int> values(threads + 2);
  std::iota(values.begin(), values.begin() + threads / 2, 0);
  const auto data = stream.upload(values);
  const auto fresh = stream.alloc<int>(threads);
  const auto kernel = cujit::Program::from_file(argv[1]).kernel(device, argv[2]);
  stream.synchronize();
  stream.launch(kernel, cujit::cover(threads, 64), data, fresh);
  if (std::string{argv[2]} == "is_overtaken") other.fill(data.subspan(threads + 1, 1), 0);
  other.synchronize();
  const std::vector<int> results = stream.download(data);
  const bool is_right = std::equal(values.begin(), values.begin() + threads, results.begin(),
                                   [](int before, int after) { return after == before + 1; });
  std::puts(is_right && results[threads] >= threads ? std::to_string(results[threads]).c_str()
                                                    : "wrong");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
