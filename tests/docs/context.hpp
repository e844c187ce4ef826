#pragma once

#include <cstdio>
#include <iostream>

#include <cujit/format.hpp>
#include <cujit/tune.hpp>

// What the manual's snippets take for granted. They are compiled, never linked.

extern const char* source;
extern cujit::Device device;
extern cujit::Stream stream;
extern cujit::Program program;
extern cujit::Binary binary;
extern cujit::CompileOptions options, small, large;
extern cujit::Kernel saxpy, kernel;
extern cujit::DevicePtr<float> x, y, z, keys;
extern cujit::PinnedPtr<float> pinned;
extern std::vector<float> values, expected;
extern std::size_t n;
extern std::int64_t rows, columns;
extern CUstream raw_stream;
extern float* raw_pointer;

void my_free(float* pointer);
std::vector<float> on_host();
bool is_sorted(const std::vector<float>& list);
