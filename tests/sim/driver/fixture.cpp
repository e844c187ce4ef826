#include "fixture.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

const char* const kernels_ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .align 4 .u32 table[3] = {7, 8, 9};

// data[i] += value
.visible .entry add(.param .u64 data, .param .u32 value) {
  .reg .b32 %r<7>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [data];
  ld.param.u32 %r1, [value];
  mov.u32 %r2, %ctaid.x;
  mov.u32 %r3, %ntid.x;
  mov.u32 %r4, %tid.x;
  mad.lo.u32 %r5, %r2, %r3, %r4;
  mul.wide.u32 %rd2, %r5, 4;
  add.u64 %rd1, %rd1, %rd2;
  ld.global.u32 %r6, [%rd1];
  add.u32 %r6, %r6, %r1;
  st.global.u32 [%rd1], %r6;
  ret;
}

// *data = *data * 10 + value, so the digits tell the order of launches.
.visible .entry append(.param .u64 data, .param .u32 value) .maxntid 64, 1, 1 {
  .reg .b32 %r<3>;
  .reg .b64 %rd1;
  ld.param.u64 %rd1, [data];
  ld.param.u32 %r1, [value];
  ld.global.u32 %r2, [%rd1];
  mad.lo.u32 %r2, %r2, 10, %r1;
  st.global.u32 [%rd1], %r2;
  ret;
}

// Spins until *data == value.
.visible .entry spin(.param .u64 data, .param .u32 value) {
  .reg .pred %p;
  .reg .b32 %r<3>;
  .reg .b64 %rd1;
  ld.param.u64 %rd1, [data];
  ld.param.u32 %r1, [value];
again:
  ld.volatile.global.u32 %r2, [%rd1];
  setp.ne.u32 %p, %r2, %r1;
  @%p bra again;
  ret;
}

.visible .entry give_up(.param .u64 data, .param .u32 value) { trap; }
)";

std::string error_name(CUresult code) {
  const char* name = nullptr;
  if (cuGetErrorName(code, &name) != CUDA_SUCCESS) return std::to_string(code);
  return name + std::string{code == CUDA_SUCCESS ? "CUDA_" : "CUDA_ERROR_"}.size();
}

bool in_own_process() {
  if (std::getenv("IN_OWN_PROCESS") != nullptr) return true;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::string program = "/proc/self/exe";
  std::string filter = std::string{"--gtest_filter="} + test.test_suite_name() + "." + test.name();
  std::string brief = "--gtest_brief=1";
  std::string mark = "IN_OWN_PROCESS=1";
  char* arguments[] = {program.data(), filter.data(), brief.data(), nullptr};
  std::vector<char*> variables{mark.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, variables.data()) == 0) {
    waitpid(child, &status, 0);
  }
  EXPECT_EQ(status, 0);
  return false;
}

CUresult create_context(CUcontext* context, unsigned flags) {
#if CUDA_VERSION >= 13000
  return cuCtxCreate(context, nullptr, flags, 0);
#else
  return cuCtxCreate(context, flags, 0);
#endif
}

bool eventually(bool (*condition)()) {
  for (int i = 0; i < 10'000 && !condition(); ++i) usleep(1000);
  return condition();
}

Gate::Gate(CUstream stream) {
  const auto hold = [](void* data) {
    auto& gate = *static_cast<Gate*>(data);
    while (!gate.open_) usleep(200);
    gate.passed_ = true;
  };
  EXPECT_OK(cuLaunchHostFunc(stream, hold, this));
}

Gate::~Gate() {
  open();
  while (!passed_) usleep(200);
}

void Driver::SetUp() {
  ASSERT_OK(cuInit(0));
  // One retain is never released, so that the context is made once.
  static CUcontext kept = nullptr;
  if (kept == nullptr) {
    ASSERT_OK(cuDevicePrimaryCtxRetain(&kept, 0));
  }
  context = kept;
  ASSERT_OK(cuCtxSetCurrent(context));
  ASSERT_OK(cuModuleLoadData(&module, kernels_ptx));
  // A lazy load waits for all streams, which would hang behind a gate.
  for (const char* name : {"add", "append", "spin"}) kernel(name);
  stream = new_stream();
}

void Driver::TearDown() {
  // Such a test may have left the context unusable.
  if (std::getenv("IN_OWN_PROCESS") != nullptr) return;
  EXPECT_OK(cuCtxSetCurrent(context));
  EXPECT_OK(cuCtxSynchronize());
  for (CUevent event : events_) EXPECT_OK(cuEventDestroy(event));
  for (CUstream made : streams_) EXPECT_OK(cuStreamDestroy(made));
  for (const CUdeviceptr data : memory_) EXPECT_OK(cuMemFree(data));
  EXPECT_OK(cuModuleUnload(module));
}

int Driver::attribute(CUdevice_attribute which) {
  int value = 0;
  EXPECT_OK(cuDeviceGetAttribute(&value, which, 0));
  return value;
}

CUdeviceptr Driver::ints(std::size_t count) {
  EXPECT_OK(cuMemAlloc(&memory_.emplace_back(), count * sizeof(int)));
  EXPECT_OK(cuMemsetD32(memory_.back(), 0, count));
  EXPECT_OK(cuStreamSynchronize(nullptr));
  return memory_.back();
}

CUstream Driver::new_stream(unsigned flags) {
  EXPECT_OK(cuStreamCreate(&streams_.emplace_back(), flags));
  return streams_.back();
}

CUevent Driver::new_event(unsigned flags) {
  EXPECT_OK(cuEventCreate(&events_.emplace_back(), flags));
  return events_.back();
}

CUfunction Driver::kernel(const char* name) {
  CUfunction function = nullptr;
  EXPECT_OK(cuModuleGetFunction(&function, module, name));
  return function;
}

CUresult Driver::launch(const char* name, CUstream on, CUdeviceptr data, int value, unsigned grid,
                        unsigned block, unsigned shared_bytes) {
  void* arguments[] = {&data, &value};
  return cuLaunchKernel(kernel(name), grid, 1, 1, block, 1, 1, shared_bytes, on, arguments,
                        nullptr);
}

std::vector<int> Driver::read(CUdeviceptr data, std::size_t count) {
  std::vector<int> values(count, -1);
  EXPECT_OK(cuMemcpyDtoHAsync(values.data(), data, count * sizeof(int), stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  return values;
}

void Driver::run_graph(CUgraph graph, int times) {
  CUgraphExec exec = nullptr;
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cuGraphDestroy(graph));
  for (int i = 0; i < times; ++i) EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphExecDestroy(exec));
}
