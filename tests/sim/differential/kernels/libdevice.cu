#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include "case.cuh"

// Which operand's payload a NaN keeps depends on how ptxas orders them.
template <class T>
__device__ T plain_nan(T value) {
  return value == value ? value : T(nanf(""));
}

#define UNARY(name)                                                                   \
  CASE(test_##name, 2, 2) {                                                           \
    io.put(plain_nan(name##f(io.get<float>(0))), plain_nan(name(io.get<double>(1)))); \
  }
#define BINARY(name)                                               \
  CASE(test_##name, 2, 4) {                                        \
    io.put(plain_nan(name##f(io.get<float>(0), io.get<float>(2))), \
           plain_nan(name(io.get<double>(1), io.get<double>(3)))); \
  }

UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(exp)
UNARY(exp2)
UNARY(exp10)
UNARY(expm1)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(cbrt)
UNARY(rsqrt)
UNARY(erf)
UNARY(erfc)
UNARY(erfinv)
UNARY(tgamma)
UNARY(sinpi)
UNARY(normcdf)
UNARY(sqrt)
UNARY(round)
UNARY(rint)
UNARY(floor)
UNARY(logb)
BINARY(pow)
BINARY(atan2)
BINARY(hypot)
BINARY(fmod)
BINARY(remainder)
BINARY(nextafter)
BINARY(fdim)

CASE(simd_intrinsics, 12, 2) {
  const auto a = io.get<unsigned>(0), b = io.get<unsigned>(1);
  io.put(__vaddss4(a, b), __vsubus2(a, b), __vabsdiffu4(a, b), __vavgs4(a, b), __vhaddu2(a, b),
         __vcmpgts4(a, b), __vsetleu2(a, b), __vsads4(a, b), __vmaxs2(a, b), __vnegss4(a),
         __viaddmax_s16x2_relu(a, b, a ^ b), __byte_perm(a, b, a >> 7));
}

CASE(wide_integers, 4, 4) {
  using Wide = unsigned __int128;
  const Wide a = Wide(io.get<Word>(0)) << 64 | io.get<Word>(1);
  const Wide b = Wide(io.get<Word>(2)) << 64 | io.get<Word>(3) | 1;
  const Wide mixed = a * b - (a >> (Word(b) % 128)) + b, quotient = a / b;
  io.put(Word(mixed), Word(mixed >> 64), Word(quotient), Word(a % b));
}

CASE(half_operators, 3, 3) {
  const auto a = io.get<__half2>(0), b = io.get<__half2>(1);
  const auto c = __floats2bfloat162_rn(io.get<float>(2), __low2float(a));
  io.put(__hmax2(__hfma2(a, b, __hneg2(a)), __hlt2(a, b)), __hadd2_rn(__hmul2_rn(c, c), c),
         plain_nan(__half2float(__hadd_sat(__high2half(a), __low2half(b)))));
}

// Before compute_100a the headers do most of this in software, which the instructions must equal.
CASE(narrow_floats, 5, 2) {
  const float2 pair{io.get<float>(0), io.get<float>(1)};
  const __nv_fp8x2_e4m3 e4m3{pair};
  io.put(unsigned{e4m3.__x}, unsigned{__nv_fp6x2_e2m3{pair}.__x},
         unsigned{__nv_fp6x2_e3m2{pair}.__x}, unsigned{__nv_fp4x2_e2m1{pair}.__x},
         float2(e4m3).x + float(__nv_fp4_e2m1{pair.x}));
}

CASE(widened_floats, 3, 1) {
  const auto bits = io.get<unsigned short>(0);
  io.put(__nv_cvt_fp6x2_to_halfraw2(bits & 0x3f3f, __NV_E2M3),
         __nv_cvt_fp6x2_to_halfraw2(bits & 0x3f3f, __NV_E3M2),
         __nv_cvt_fp4x2_to_halfraw2(bits & 0xff, __NV_E2M1));
}

CASE(scale_factors, 7, 2) {
  const float2 singles{io.get<float>(0), -3 * io.get<float>(0)};
  const auto halves = io.get<__nv_bfloat162_raw>(1);
  io.put(__nv_cvt_float2_to_e8m0x2(singles, __NV_NOSAT, cudaRoundZero),
         __nv_cvt_float2_to_e8m0x2(singles, __NV_NOSAT, cudaRoundPosInf),
         __nv_cvt_float2_to_e8m0x2(singles, __NV_SATFINITE, cudaRoundZero),
         __nv_cvt_float2_to_e8m0x2(singles, __NV_SATFINITE, cudaRoundPosInf),
         __nv_cvt_bfloat162raw_to_e8m0x2(halves, __NV_SATFINITE, cudaRoundZero),
         __nv_cvt_bfloat162raw_to_e8m0x2(halves, __NV_NOSAT, cudaRoundPosInf),
         __nv_cvt_e8m0x2_to_bf162raw(halves.x));
}
