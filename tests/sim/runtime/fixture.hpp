#pragma once

#include <cuda_runtime.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "kernels.hpp"

#define EXPECT_OK(call) EXPECT_STREQ(cudaGetErrorName(call), "cudaSuccess")
#define ASSERT_OK(call) ASSERT_STREQ(cudaGetErrorName(call), "cudaSuccess")
#define EXPECT_FAILS(name, call) EXPECT_STREQ(cudaGetErrorName(call), "cudaError" #name)

using testing::ElementsAre;

class Runtime : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(cudaSetDevice(0));
    cudaGetLastError();
    ASSERT_OK(cudaStreamCreate(&stream));
    ASSERT_OK(cudaMalloc(&data, data_bytes));
    ASSERT_OK(cudaMemset(data, 0, data_bytes));
  }

  void TearDown() override {
    EXPECT_OK(cudaFree(data));
    EXPECT_OK(cudaStreamDestroy(stream));
  }

  static std::vector<int> read(const int* from, size_t count) {
    std::vector<int> values(count);
    EXPECT_OK(cudaMemcpy(values.data(), from, count * sizeof(int), cudaMemcpyDeviceToHost));
    return values;
  }

  static constexpr size_t data_bytes = 4096;
  cudaStream_t stream = nullptr;
  int* data = nullptr;  ///< Zeroed.
};

/// Runs `body` in a new process, for what a process does once or cannot undo.
template <class Body>
void in_new_process(const Body& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    body();
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::_Exit(result.Failed() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}
