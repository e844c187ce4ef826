#include "groups.hpp"

namespace cujit::differential {

void add_cub_cases(Group& group) {
  group.source_file = "cub.cu";
  const CaseOptions options{.threads = 512};
  group.add("{radix_sort,merge_sort,block_scan}", "u32*4 = u32*4", options);
  group.add("histogram", "u32 = u32*4", options);
  group.add("block_reduce", "f32 = mild_f32", options);
  group.add("warp_scan_and_reduce", "f64 s32 = mild_f64 s32", options);
}

void add_curand_cases(Group& group) {
  group.source_file = "curand.cu";
  group.add("{xorwow,philox,mrg32k3a}_uniform", "u32 f32 f64 = u64", {.threads = 128});
  group.add("philox_normal", "f32 f64 = u64", {.threads = 64, .tolerance = Tolerance{16, 1e-5}});
}

void add_libdevice_cases(Group& group) {
  group.source_file = "libdevice.cu";
  // These start from .approx instructions, whose last bits are the hardware's own.
  const CaseOptions close{.threads = 64, .tolerance = Tolerance{.ulps = 8}};
  group.add(
      "test_{sin,cos,tan,asin,acos,atan,sinh,cosh,tanh,asinh,acosh,atanh,exp,exp2,exp10,expm1,"
      "log,log2,log10,log1p,cbrt,rsqrt,erf,erfc,erfinv,tgamma,sinpi,normcdf}",
      "f32 f64 = f32 f64", close);
  CaseOptions pairs = close;
  pairs.threads = 128;
  group.add("test_{pow,atan2,hypot}", "f32 f64 = mild_f32 mild_f64 mild_f32 mild_f64", pairs);
  group.add("test_{sqrt,round,rint,floor,logb}", "f32 f64 = f32 f64");
  group.add("test_{fmod,remainder,nextafter,fdim}", "f32 f64 = f32 f64 f32 f64");
  group.add("simd_intrinsics", "u32*12 = b8x4 b8x4");
  group.add("wide_integers", "u64*4 = u64*4");
  group.add("half_operators", "f16x2 bf16x2 f32 = f16x2 f16x2 f32");
  group.add("scale_factors", "u32*7 = f32 bf16x2");
  group.add("widened_floats", "u32*3 = b16");
  group.add("narrow_floats", "u32*4 f32 = mild_f32 f32");
}

void add_language_cases(Group& group) {
  group.source_file = "language.cu";
  const CaseOptions options{.threads = 512};
  group.add("{recursion,function_pointers,virtual_calls,jump_table,local_array,globals,heap}",
            "u32 = u32", options);
  group.add("{retry_lock,grid_sync,async_barrier}", "u32 = u32", options);
  group.add("tiles", "u32*3 = u32", options);
  group.add("labeled_groups", "u32*2 = u32", options);
}

}  // namespace cujit::differential
