// The example's tuned half GEMM against cuBLAS, on the same operands. Needs sm_90 and cuBLAS.

#include <dlfcn.h>

#include "compare.hpp"
#include "gemm/gemm_problem.hpp"

namespace {

/// cuBLAS is opened at run time, so that building needs none.
class Blas {
 public:
  explicit Blas(const cujit::Stream& stream) {
    if (library_ == nullptr) throw cujit::Error{"cannot open cuBLAS"};
    call("cublasCreate_v2", &handle_);
    call("cublasSetStream_v2", handle_, stream.native());
  }

  /// CUBLAS_GEMM_DEFAULT; and CUBLAS_GEMM_AUTOTUNE, whose first call times several algorithms.
  enum Choice { by_heuristic = -1, by_timing = 999 };

  /// c = a × bᵀ by rows, with sums in float.
  void multiply(const GemmProblem& p, Choice choice) const {
    constexpr int transposed = 1;
    constexpr int plain = 0;
    constexpr int half = 2;       // CUDA_R_16F
    constexpr int in_float = 68;  // CUBLAS_COMPUTE_32F
    const float one = 1;
    const float zero = 0;
    const auto n = static_cast<int>(p.n);
    call("cublasGemmEx", handle_, transposed, plain, n, n, n, &one, p.b.data(), half, n, p.a.data(),
         half, n, &zero, p.c.data(), half, n, in_float, int{choice});
  }

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const int status = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name))(arguments...);
    if (status != 0) throw cujit::Error{fmt::format("{} failed with status {}", name, status)};
  }

  void* library_ = dlopen(fmt::format("libcublas.so.{}", CUDA_VERSION / 1000).c_str(), RTLD_NOW);
  void* handle_ = nullptr;
};

}  // namespace

int main() {
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const auto scope = stream.context().push();
  const GemmProblem problem{stream, 4096};
  const cujit::Tuned best = problem.tune();
  // A handle remembers what it has tuned.
  const Blas blas{stream};
  const Blas tuned_blas{stream};
  tuned_blas.multiply(problem, Blas::by_timing);
  if (stream.download(problem.c.as<std::uint16_t>()) != problem.expected()) {
    throw cujit::Error{"cuBLAS computes another product"};
  }

  const auto on_device = [&](auto multiply) {
    return [&, multiply] {
      constexpr int count = 20;
      multiply();
      const cujit::Event start = stream.record(cujit::EventFlags{});
      for (int i = 0; i < count; ++i) multiply();
      return double{start.elapsed_ms(stream.record(cujit::EventFlags{}))} / 1000 / count;
    };
  };
  const auto compare = [&](const char* operands) {
    bench::compare(
        fmt::format("{}: 4096^3 with {}, on {}", device, best.variant.to_string(), operands), 31,
        {{"cuBLAS, autotuned", on_device([&] { tuned_blas.multiply(problem, Blas::by_timing); })},
         {"cuBLAS", on_device([&] { blas.multiply(problem, Blas::by_heuristic); })},
         {"cujit", on_device([&] {
            stream.launch(best.kernel, best.config, problem.a_tiles, problem.b_tiles, problem.c,
                          problem.n);
          })}});
  };
  compare("-1, 0 and 1");

  // Operands that change more bits draw more power, and so slow the clock.
  std::minstd_rand random;
  std::normal_distribution<float> normal;
  std::vector<__half> values(problem.a.size());
  for (const auto* matrix : {&problem.a, &problem.b}) {
    for (__half& value : values) value = normal(random);
    stream.copy(values, *matrix);
  }
  compare("normally distributed values");
}
