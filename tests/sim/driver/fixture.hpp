#pragma once

#include <cuda.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <string>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(::error_name(call), "SUCCESS")
#define ASSERT_OK(call) ASSERT_EQ(::error_name(call), "SUCCESS")
/// `code` is a CUresult without its CUDA_ERROR_ prefix.
#define EXPECT_FAILS(code, call) EXPECT_EQ(::error_name(call), ::error_name(CUDA_ERROR_##code))

std::string error_name(CUresult code);

/// Runs the current test again in a new process and checks that it passes there. True in that one.
bool in_own_process();

/// On device 0.
CUresult create_context(CUcontext* context, unsigned flags = 0);

/// Whether `condition` comes true within ten seconds.
bool eventually(bool (*condition)());

/// Small kernels, as PTX that any supported GPU can load.
extern const char* const kernels_ptx;

/// Holds a stream up until `open` or the end of the scope.
class Gate {
 public:
  explicit Gate(CUstream stream);
  ~Gate();
  void open() { open_ = true; }

 private:
  std::atomic<bool> open_{false};
  std::atomic<bool> passed_{false};
};

/// Device 0's primary context is current, with the kernels loaded and a non-blocking stream.
class Driver : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  static int attribute(CUdevice_attribute which);
  /// These last until the end of the test. The memory is zeroed.
  CUdeviceptr ints(std::size_t count);
  CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
  CUevent new_event(unsigned flags = 0);

  CUfunction kernel(const char* name);
  /// Launches one of the kernels that take (int*, int).
  CUresult launch(const char* name, CUstream on, CUdeviceptr data, int value, unsigned grid = 1,
                  unsigned block = 1, unsigned shared_bytes = 0);
  /// Waits for `stream`, then reads.
  std::vector<int> read(CUdeviceptr data, std::size_t count = 1);
  /// Instantiates a graph, launches it `times` times into `stream`, and destroys it.
  void run_graph(CUgraph graph, int times = 1);

  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUstream stream = nullptr;

 private:
  std::vector<CUdeviceptr> memory_;
  std::vector<CUstream> streams_;
  std::vector<CUevent> events_;
};

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
