#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>

namespace bench {

/// A program on PoCL, on one thread. It lasts as long as the process.
class Pocl {
 public:
  explicit Pocl(const std::string& source) {
    // This driver runs work-groups on the calling thread, with no hand-over to pay for.
    setenv("POCL_DEVICES", "basic", 1);
    cl_platform_id platform = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS)
      throw std::runtime_error{"no OpenCL; install pocl-opencl-icd"};
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device, 0, nullptr);
    const char* text = source.c_str();
    program_ = clCreateProgramWithSource(context_, 1, &text, nullptr, nullptr);
    check(clBuildProgram(program_, 1, &device, "-cl-mad-enable", nullptr, nullptr));
  }

  /// Works in the caller's own memory.
  template <class T>
  cl_mem wrap(std::span<T> values) {
    return clCreateBuffer(context_, CL_MEM_USE_HOST_PTR, values.size_bytes(), values.data(),
                          nullptr);
  }

  template <class... Arguments>
  cl_kernel kernel(const char* name, const Arguments&... arguments) {
    cl_kernel made = clCreateKernel(program_, name, nullptr);
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
    (check(clSetKernelArg(made, index++, sizeof arguments, &arguments)), ...);
    return made;
  }

  void run(cl_kernel kernel, std::array<std::size_t, 2> global, std::array<std::size_t, 2> local) {
    check(clEnqueueNDRangeKernel(queue_, kernel, 2, nullptr, global.data(), local.data(), 0,
                                 nullptr, nullptr));
    check(clFinish(queue_));
  }

 private:
  static void check(cl_int status) {
    if (status != CL_SUCCESS) throw std::runtime_error{"OpenCL error " + std::to_string(status)};
  }

  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
};

}  // namespace bench
