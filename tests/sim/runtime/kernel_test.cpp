#include "fixture.hpp"

namespace {

using Kernels = Runtime;
using Symbols = Runtime;

TEST_F(Kernels, LaunchInEveryWay) {
  int amount = 1;
  void* arguments[] = {static_cast<void*>(&data), &amount};
  cudaKernel_t handle = nullptr;
  const cudaLaunchConfig_t config{2, 1, 0, stream, nullptr, 0};
  kernels::add(data, 10, 2, 2);
  EXPECT_OK(cudaLaunchKernel(kernels::add_kernel, 3, 1, arguments, 0, stream));
  EXPECT_OK(cudaLaunchKernelExC(&config, kernels::add_kernel, arguments));
  EXPECT_OK(cudaLaunchCooperativeKernel(kernels::add_kernel, 1, 1, arguments, 0, stream));
  ASSERT_OK(cudaGetKernel(&handle, kernels::add_kernel));
  EXPECT_OK(cudaLaunchKernel(handle, 1, 1, arguments, 0, stream));
  EXPECT_THAT(read(data, 5), ElementsAre(14, 12, 11, 10, 0));
}

TEST_F(Kernels, MayLaunchWhileTheirArgumentsAreWorkedOut) {
  kernels::launch_within_launch(data);
  EXPECT_THAT(read(data, 2), ElementsAre(8, 0));
}

TEST_F(Kernels, WithABadShapeSetTheLastError) {
  kernels::add(data, 1, 0, 1);
  EXPECT_FAILS(InvalidValue, cudaGetLastError());
  kernels::add(data, 1, 1, 2048);
  EXPECT_FAILS(InvalidValue, cudaGetLastError());
  kernels::add(data, 1, {1, 70000}, 1);
  EXPECT_FAILS(InvalidValue, cudaGetLastError());
  kernels::add(data, 1, 1, 1, 1 << 20);
  EXPECT_FAILS(InvalidValue, cudaGetLastError());
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_FAILS(InvalidDeviceFunction,
               cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, stream));
}

TEST_F(Kernels, KeepToTheirOwnUnit) {
  kernels::store_first_unit(data);
  kernels::store_second_unit(data + 1);
  kernels::store_anonymous(data + 2);
  EXPECT_THAT(read(data, 3), ElementsAre(1, 2, 7));
}

TEST_F(Kernels, HaveAttributesAndAnOccupancy) {
  cudaFuncAttributes attributes{};
  int blocks = 0;
  const char* name = nullptr;
  EXPECT_OK(cudaFuncSetAttribute(kernels::add_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 60000));
  EXPECT_OK(cudaFuncGetAttributes(&attributes, kernels::add_kernel));
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 60000);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 1024);
  EXPECT_EQ(attributes.ptxVersion, 75);
  kernels::add(data, 1, 1, 1, 60000);
  EXPECT_OK(cudaGetLastError());
  EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernels::add_kernel, 1024, 0));
  EXPECT_THAT(blocks, testing::AnyOf(1, 2));
  EXPECT_OK(cudaFuncGetName(&name, kernels::add_kernel));
  EXPECT_STREQ(name, "_Z6add_toPii");
}

TEST_F(Kernels, ComeFromLibrariesOfPtx) {
  constexpr const char* ptx = R"(.version 8.0
    .target sm_75
    .address_size 64
    .visible .entry nine(.param .u64 out) {
      .reg .u64 p;
      ld.param.u64 p, [out];
      st.u32 [p], 9;
      ret;
    })";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  void* arguments[] = {static_cast<void*>(&data)};
  ASSERT_OK(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  ASSERT_OK(cudaLibraryGetKernel(&kernel, library, "nine"));
  EXPECT_OK(cudaLaunchKernel(kernel, 1, 1, arguments, 0, stream));
  EXPECT_THAT(read(data, 1), ElementsAre(9));
  EXPECT_OK(cudaLibraryUnload(library));
}

TEST_F(Symbols, StartWithTheirInitialValuesAndCanBeWritten) {
  const int values[] = {1000, 2};
  kernels::sum_variables(data);
  EXPECT_OK(cudaMemcpyToSymbol(kernels::table_symbol, &values[0], 4, 4));
  kernels::sum_variables(data + 1);
  EXPECT_OK(cudaMemcpyToSymbolAsync(kernels::table_symbol, &values[1], 4, 4, cudaMemcpyHostToDevice,
                                    stream));
  EXPECT_THAT(read(data, 2), ElementsAre(110, 1108));
}

TEST_F(Symbols, HaveAnAddressAndASize) {
  void* address = nullptr;
  size_t size = 0;
  ASSERT_OK(cudaGetSymbolAddress(&address, kernels::counter_symbol));
  EXPECT_THAT(read(static_cast<int*>(address), 1), ElementsAre(100));
  EXPECT_OK(cudaGetSymbolSize(&size, kernels::table_symbol));
  EXPECT_EQ(size, 16);
}

TEST_F(Symbols, RefuseBadCopies) {
  int host[8] = {};
  EXPECT_FAILS(InvalidValue, cudaMemcpyToSymbol(kernels::table_symbol, host, 20));
  EXPECT_FAILS(InvalidValue, cudaMemcpyFromSymbol(host, kernels::table_symbol, 8, 12));
  EXPECT_FAILS(InvalidSymbol, cudaMemcpyToSymbol(static_cast<const void*>("table"), host, 4));
  EXPECT_FAILS(InvalidMemcpyDirection,
               cudaMemcpyToSymbol(kernels::table_symbol, host, 4, 0, cudaMemcpyDeviceToHost));
}

TEST_F(Symbols, ThatAreManagedAreSharedWithTheHost) {
  const int* managed = kernels::bump_managed();
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*managed, 41);
}

}  // namespace
