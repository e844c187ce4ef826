#include <cstring>

#include "fixture.hpp"

namespace {

using Modules = Driver;
using Launches = Driver;

const std::string heading = ".version 7.0\n.target sm_75\n.address_size 64\n";
const std::string caller = heading + R"(
.extern .func (.param .b32 out) answer();
.visible .entry ask(.param .u64 data) {
  .reg .b32 %r;
  .reg .b64 %rd;
  { .param .b32 got; call.uni (got), answer, (); ld.param.b32 %r, [got]; }
  ld.param.u64 %rd, [data];
  st.global.u32 [%rd], %r;
  ret;
})";
const std::string callee =
    heading + ".visible .func (.param .b32 out) answer() { st.param.b32 [out], 42; ret; }";

CUresult load(const std::string& text) {
  CUmodule module = nullptr;
  return cuModuleLoadData(&module, text.c_str());
}

CUresult add_ptx(CUlinkState linker, std::string text) {
  return cuLinkAddData(linker, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "part", 0, nullptr,
                       nullptr);
}

TEST_F(Modules, MalformedPtxGivesALogWithTheLine) {
  char log[512] = "";
  CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  CUmodule loaded = nullptr;
  const std::string text = heading + ".entry k() {\n add.u32 ,;\n}";
  EXPECT_FAILS(INVALID_PTX, cuModuleLoadDataEx(&loaded, text.c_str(), 2, keys, values));
  EXPECT_THAT(log, HasSubstr("line 5"));
  EXPECT_EQ(reinterpret_cast<size_t>(values[1]), std::strlen(log));
}

TEST_F(Modules, RefuseWhatTheDeviceCannotRun) {
  CUmodule loaded = nullptr;
  EXPECT_FAILS(INVALID_IMAGE, load("hello, this is not PTX"));
  EXPECT_FAILS(INVALID_IMAGE, load(""));
  EXPECT_FAILS(UNSUPPORTED_PTX_VERSION, load(".version 99.0\n.target sm_75\n.address_size 64\n"));
  EXPECT_FAILS(INVALID_PTX, load(caller));
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < 12) {
    EXPECT_FAILS(INVALID_PTX,
                 load(".version 8.7\n.target sm_120\n.address_size 64\n.entry k() { ret; }"));
  }
  EXPECT_FAILS(
      INVALID_PTX,
      load(heading + ".const .b8 big[70000]; .entry k(.param .u64 p) { .reg .b64 %rd<2>; "
                     "ld.param.u64 %rd0, [p]; mov.u64 %rd1, big; st.u64 [%rd0], %rd1; ret; }"));
  EXPECT_FAILS(INVALID_VALUE, cuModuleLoadData(&loaded, nullptr));
  EXPECT_FAILS(FILE_NOT_FOUND, cuModuleLoad(&loaded, "/no/such/file.ptx"));
  EXPECT_FAILS(INVALID_HANDLE, cuModuleUnload(nullptr));
}

TEST_F(Modules, HoldInitializedVariables) {
  CUdeviceptr table = 0;
  CUfunction function = nullptr;
  size_t bytes = 0;
  ASSERT_OK(cuModuleGetGlobal(&table, &bytes, module, "table"));
  EXPECT_EQ(bytes, 12U);
  EXPECT_THAT(read(table, 3), ElementsAre(7, 8, 9));
  EXPECT_FAILS(INVALID_VALUE, cuMemFree(table));
  EXPECT_FAILS(INVALID_VALUE, cuModuleGetGlobal(&table, &bytes, module, "add"));
  EXPECT_FAILS(NOT_FOUND, cuModuleGetGlobal(&table, &bytes, module, "missing"));
  EXPECT_FAILS(NOT_FOUND, cuModuleGetFunction(&function, module, "table"));
}

TEST_F(Modules, DescribeTheirKernels) {
  unsigned count = 0;
  ASSERT_OK(cuModuleGetFunctionCount(&count, module));
  std::vector<CUfunction> functions(count);
  ASSERT_OK(cuModuleEnumerateFunctions(functions.data(), count, module));
  std::vector<std::string> names;
  for (CUfunction function : functions) {
    const char* name = "";
    EXPECT_OK(cuFuncGetName(&name, function));
    names.emplace_back(name);
  }
  EXPECT_THAT(names, testing::UnorderedElementsAre("add", "append", "spin", "give_up"));
  size_t offset = 0;
  size_t size = 0;
  int value = 0;
  EXPECT_OK(cuFuncGetParamInfo(kernel("add"), 1, &offset, &size));
  EXPECT_EQ(std::pair(offset, size), std::pair(size_t{8}, size_t{4}));
  EXPECT_FAILS(INVALID_VALUE, cuFuncGetParamInfo(kernel("add"), 2, &offset, &size));
  EXPECT_OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel("append")));
  EXPECT_EQ(value, 64);
  EXPECT_FAILS(INVALID_VALUE, cuFuncSetAttribute(kernel("add"), CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
}

TEST_F(Modules, AreLinkedFromPtx) {
  CUlinkState linker = nullptr;
  void* image = nullptr;
  size_t size = 0;
  CUmodule linked = nullptr;
  CUfunction ask = nullptr;
  CUdeviceptr data = ints(1);
  void* arguments[] = {&data};
  ASSERT_OK(cuLinkCreate(0, nullptr, nullptr, &linker));
  EXPECT_OK(add_ptx(linker, caller));
  EXPECT_OK(add_ptx(linker, callee));
  ASSERT_OK(cuLinkComplete(linker, &image, &size));
  const std::vector<char> copy(static_cast<char*>(image), static_cast<char*>(image) + size);
  EXPECT_OK(cuLinkDestroy(linker));
  ASSERT_OK(cuModuleLoadData(&linked, copy.data()));
  ASSERT_OK(cuModuleGetFunction(&ask, linked, "ask"));
  EXPECT_OK(cuLaunchKernel(ask, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  EXPECT_THAT(read(data), ElementsAre(42));
  EXPECT_OK(cuModuleUnload(linked));

  ASSERT_OK(cuLinkCreate(0, nullptr, nullptr, &linker));
  EXPECT_OK(add_ptx(linker, caller));
  // The real driver gives either, depending on what the process did before.
  EXPECT_THAT(error_name(cuLinkComplete(linker, &image, &size)),
              testing::AnyOf("INVALID_SOURCE", "UNKNOWN"));
  EXPECT_OK(cuLinkDestroy(linker));
  ASSERT_OK(cuLinkCreate(0, nullptr, nullptr, &linker));
  EXPECT_FAILS(INVALID_PTX, add_ptx(linker, heading + "}"));
  EXPECT_OK(cuLinkDestroy(linker));
}

TEST_F(Modules, LibrariesLoadWithNoContextAndLaunchInAny) {
  CUlibrary library = nullptr;
  CUkernel add = nullptr;
  CUmodule inner = nullptr;
  CUdeviceptr table = 0;
  int value = 3;
  void* arguments[] = {&table, &value};
  ASSERT_OK(cuCtxSetCurrent(nullptr));
  ASSERT_OK(cuLibraryLoadData(&library, kernels_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  EXPECT_FAILS(NOT_FOUND, cuLibraryGetKernel(&add, library, "missing"));
  ASSERT_OK(cuLibraryGetKernel(&add, library, "add"));
  ASSERT_OK(cuCtxSetCurrent(context));
  ASSERT_OK(cuLibraryGetGlobal(&table, nullptr, library, "table"));
  const CUlaunchConfig config{1, 1, 1, 2, 1, 1, 0, stream, nullptr, 0};
  EXPECT_OK(cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(add), arguments, nullptr));
  EXPECT_THAT(read(table, 3), ElementsAre(10, 11, 9));
  EXPECT_OK(cuLibraryGetModule(&inner, library));
  EXPECT_FAILS(NOT_PERMITTED, cuModuleUnload(inner));
  EXPECT_OK(cuLibraryUnload(library));
}

TEST_F(Launches, CoverTheGrid) {
  const CUdeviceptr data = ints(1000);
  EXPECT_OK(launch("add", stream, data, 3, 10, 100));
  EXPECT_THAT(read(data, 1000), Each(3));
}

TEST_F(Launches, RefuseBadShapes) {
  CUdeviceptr data = ints(2048);
  void* arguments[] = {&data, &data};
  EXPECT_FAILS(INVALID_VALUE, launch("add", stream, data, 0, 0, 1));
  EXPECT_FAILS(INVALID_VALUE, launch("add", stream, data, 0, 1, 0));
  EXPECT_FAILS(INVALID_VALUE, launch("add", stream, data, 0, 1, 1025));
  EXPECT_FAILS(INVALID_VALUE, launch("append", stream, data, 0, 1, 65));
  EXPECT_FAILS(INVALID_VALUE,
               cuLaunchKernel(kernel("add"), 1, 65536, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  EXPECT_FAILS(INVALID_VALUE,
               cuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  EXPECT_FAILS(INVALID_HANDLE,
               cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
}

TEST_F(Launches, OptInToLargeSharedMemory) {
  const CUdeviceptr data = ints(1);
  const int most = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  const auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  int blocks = -1;
  EXPECT_FAILS(INVALID_VALUE, launch("add", stream, data, 1, 1, 1, 49153));
  EXPECT_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel("add"), 32, 49153));
  EXPECT_EQ(blocks, 0);
  EXPECT_FAILS(INVALID_VALUE, cuFuncSetAttribute(kernel("add"), limit, most + 1));
  EXPECT_OK(cuFuncSetAttribute(kernel("add"), limit, most));
  EXPECT_OK(launch("add", stream, data, 1, 1, 1, static_cast<unsigned>(most)));
  EXPECT_THAT(read(data), ElementsAre(1));
}

TEST_F(Launches, NeedNoOptInForLargeStaticSharedMemory) {
  const std::string text = heading + R"(.entry k(.param .u32 i) {
  .shared .align 4 .b8 big[65536];
  .reg .b32 %r<2>;
  ld.param.u32 %r0, [i];
  mov.u32 %r1, big;
  add.u32 %r1, %r1, %r0;
  st.volatile.shared.u32 [%r1], %r0;
  ret;
})";
  CUmodule loaded = nullptr;
  CUfunction function = nullptr;
  int offset = 65532;
  void* arguments[] = {&offset};
  ASSERT_OK(cuModuleLoadData(&loaded, text.c_str()));
  ASSERT_OK(cuModuleGetFunction(&function, loaded, "k"));
  EXPECT_OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  EXPECT_OK(cuModuleUnload(loaded));
}

TEST_F(Launches, TakeArgumentsAsOneBuffer) {
  struct {
    CUdeviceptr data;
    int value;
  } packed{ints(1), 6};
  size_t size = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  EXPECT_OK(cuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
  EXPECT_THAT(read(packed.data), ElementsAre(6));
  EXPECT_FAILS(INVALID_VALUE,
               cuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, stream, extra, extra));
  size = 16;
  EXPECT_FAILS(LAUNCH_OUT_OF_RESOURCES,
               cuLaunchKernel(kernel("add"), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
}

TEST_F(Launches, AreCooperativeUpToTheOccupancy) {
  int blocks = 0;
  int threads = 0;
  int resident = 0;
  EXPECT_FAILS(INVALID_VALUE,
               cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel("add"), 0, 0));
  ASSERT_OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel("add"), nullptr, 0, 0));
  ASSERT_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel("add"), threads, 0));
  EXPECT_EQ(resident * threads, attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR));
  EXPECT_EQ(blocks, resident * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  const auto grid = static_cast<unsigned>(blocks);
  const auto block = static_cast<unsigned>(threads);
  CUdeviceptr data = ints(grid * block);
  int value = 2;
  void* arguments[] = {&data, &value};
  EXPECT_FAILS(
      COOPERATIVE_LAUNCH_TOO_LARGE,
      cuLaunchCooperativeKernel(kernel("add"), grid + 1, 1, 1, block, 1, 1, 0, stream, arguments));
  EXPECT_OK(
      cuLaunchCooperativeKernel(kernel("add"), grid, 1, 1, block, 1, 1, 0, stream, arguments));
  EXPECT_THAT(read(data, grid * block), Each(2));
}

}  // namespace
