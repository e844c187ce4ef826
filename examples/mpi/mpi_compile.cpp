// Every rank asks for the same kernel. One compiles it, and the others wait and read its result:
// all they need is a cache folder that they share. Needs no GPU.
//
//   CUJIT_CACHE_DIR=/shared/cujit mpirun -n 64 mpi_compile

#include <mpi.h>

#include <iostream>

#include <cujit/program.hpp>

constexpr auto source = R"(
  #include <cmath>

  __global__ void relax(const double* in, double* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    if (i < n - 1) out[i] = std::fma(OMEGA / 2, in[i - 1] + in[i + 1], (1 - OMEGA) * in[i]);
  })";

namespace {

int sum_over_ranks(int value) {
  int sum = 0;
  MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

void run() {
  const cujit::Binary binary = cujit::Program{source}.compile(
      {.arch = cujit::Arch{9, 0}, .kernels = {"relax"}, .defines = {"OMEGA=0.8"}});

  // The rest only shows what happened.
  std::string first_id = binary.id();
  MPI_Bcast(first_id.data(), static_cast<int>(first_id.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  const int ranks = sum_over_ranks(1);
  const int compiled = sum_over_ranks(binary.from_cache() ? 0 : 1);
  const int agree = sum_over_ranks(binary.id() == first_id ? 1 : 0);

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    std::cout << compiled << " of " << ranks << " ranks compiled, and "
              << (agree == ranks ? "all" : "not all") << " have the same code\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    run();
  } catch (const cujit::Error& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
