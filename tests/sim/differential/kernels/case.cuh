#pragma once

using Word = unsigned long long;

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
__device__ Word to_word(T value) {
  Word word = 0;
  memcpy(&word, &value, sizeof value);
  return word;
}

// One thread's operands and results, each in the low bytes of a word.
struct Io {
  const Word* in;
  Word* out;
  unsigned* scratch;

  template <class T>
  __device__ T get(int index) const {
    const Word word = in[index];
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
  }

  template <class... T>
  __device__ void put(T... values) const {
    Word* next = out;
    ((*next++ = to_word(values)), ...);
  }
};

// Defines a case's kernel; the body that follows sees `io`.
#define CASE(name, outputs, inputs)                                                       \
  __device__ void name##_body(Io io);                                                     \
  extern "C" __global__ void name(const Word* in, Word* out, unsigned* scratch) {         \
    name##_body({in + thread_index() * inputs, out + thread_index() * outputs, scratch}); \
  }                                                                                       \
  __device__ void name##_body(Io io)
