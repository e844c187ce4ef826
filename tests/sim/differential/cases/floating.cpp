#include <cmath>

#include "groups.hpp"

namespace cujit::differential {

void add_compare_cases(Group& group) {
  const std::string ordered = ".{eq,ne,lt,le,gt,ge}";
  const std::string floating = ".{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}";
  group.add("setp.{eq,ne}.b{16,32,64}", "pred = T T");
  group.add("setp" + ordered + ".{u,s}{16,32,64}", "pred = T T");
  group.add("setp.{lo,ls,hi,hs}.u{16,32,64}", "pred = T T");
  group.add("setp" + floating + ".{f32,ftz.f32,f64,f16,ftz.f16,bf16}", "pred = T T");
  group.add("setp" + floating + ".{f16x2,ftz.f16x2,bf16x2}", "pred pred = T T");
  group.add("setp.lt.{s32,f32}", "pred pred = T T", {.note = "both"});
  group.add("setp.lt.{and,or,xor}.{s32,u64,f32,f64,f16x2,bf16x2}", "pred pred = T T pred");
  group.add("setp.ge.{and,or,xor}.{s16,f32,f16}", "pred = T T pred",
            {.body = "$op %d0, %a0, %a1, !%a2;", .note = "negated"});

  group.add("set.{eq,lt,ge}.{u32,s32,f32}.{u16,s16,u32,s32,u64,s64,f32,f64}", "S = T T");
  group.add("set" + floating + ".{ftz.u32.f32,f16.f16,f16x2.f16x2,u32.f16x2,bf16x2.bf16x2}",
            "S = T T");
  group.add("set.{eq,ltu}.{u16,s16,u32,s32}.{f16,bf16}", "S = T T");
  group.add("set.{eq,ltu}.{ftz.f16.f16,ftz.f16x2.f16x2,s32.f16x2,u32.bf16x2}", "S = T T");
  group.add("set.lt.{f16,bf16}.{s16,u32,s64,f32,f64}", "S = T T");
  group.add("set.lt.{and,or,xor}.{u32.s32,f32.f32,f16x2.f16x2}", "S = T T pred");

  group.add("selp.{b16,s16,b32,u32,b64,s64,f32,f64}", "T = T T pred");
  group.add("slct.{b16,u32,s64,f32,f64}.{s32,f32}", "S = S S T");
  group.add("slct.ftz.{u32,f64}.f32", "S = S S T");
  group.add("testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}", "pred = T");
}

void add_float_cases(Group& group) {
  const std::string rounding = ".{rn,rz,rm,rp}";
  const CaseOptions many{.threads = 4096};
  group.add("{add,sub,mul}{,.rn,.rz,.rm,.rp}{,.ftz}{,.sat}.f32", "T = T T", many);
  group.add("{add,sub,mul}{,.rn,.rz,.rm,.rp}.f64", "T = T T", many);
  group.add("{fma,mad}" + rounding + "{,.ftz}{,.sat}.f32", "T = T T T", many);
  group.add("{fma,mad}" + rounding + ".f64", "T = T T T", many);
  group.add("div" + rounding + ".{f32,ftz.f32,f64}", "T = T T", many);
  group.add("{rcp,sqrt}" + rounding + ".{f32,ftz.f32,f64}", "T = T");
  group.add("{abs,neg}.{f32,ftz.f32,f64}", "T = T");
  group.add("{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32", "T = T T");
  group.add("{min,max}.f64", "T = T T");
  group.add("copysign.f{32,64}", "T = T T");
  group.add("fma" + rounding + ".f{32,64}", "T = T T",
            {.body = "mul.rn.$T %d0, %a0, %a1; neg.$T %d0, %d0; $op %d0, %a0, %a1, %d0; "
                     "testp.number.$T %p, %d0; selp.$T %d0, %d0, 0.0, %p;",
             .note = "cancelling",
             .threads = 4096});
  group.add(
      "add.rn.f32", "T = mild_f32",
      {.body = "mov.$T %d0, 0f3fc00000; $op %d0, %d0, 0d3fb999999999999a; $op %d0, %d0, -2.5e-1;",
       .note = "immediate",
       .threads = 32});
}

void add_half_cases(Group& group) {
  const CaseOptions many{.threads = 4096};
  group.add("{add,sub,mul}{,.rn}{,.ftz}{,.sat}.{f16,f16x2}", "T = T T", many);
  group.add("{add,sub,mul}{,.rn}.{bf16,bf16x2}", "T = T T", many);
  group.add("fma.rn{,.ftz}{,.sat,.relu}.{f16,f16x2}", "T = T T T", many);
  group.add("fma.rn{,.relu}.{bf16,bf16x2}", "T = T T T", many);
  group.add("{abs,neg}.{f16,f16x2,ftz.f16,ftz.f16x2,bf16,bf16x2}", "T = T");
  group.add("{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.{f16,f16x2}", "T = T T");
  group.add("{min,max}{,.NaN}{,.xorsign.abs}.{bf16,bf16x2}", "T = T T");
}

// The tolerances are the PTX ISA's error bounds, plus the half ulp of the simulator's own rounding.
void add_approximate_cases(Group& group) {
  const auto within = [](double ulps, double absolute = 0) {
    return CaseOptions{.threads = 128, .tolerance = Tolerance{ulps, absolute}};
  };
  group.add("rcp.approx{,.ftz}.f32", "T = T", within(1.5));
  group.add("{sqrt,rsqrt,ex2}.approx{,.ftz}.f32", "T = T", within(2.5));
  group.add("lg2.approx{,.ftz}.f32", "T = T", within(4.5, std::exp2(-22)));
  group.add("tanh.approx.f32", "T = T", within(std::exp2(13)));
  group.add("rsqrt.approx.f64", "T = T", within(2.5));
  // These two compute only the upper half of the result.
  group.add("{rcp,rsqrt}.approx.ftz.f64", "T = T", within(std::exp2(33)));
  group.add("ex2.approx.{f16,f16x2,ftz.bf16,ftz.bf16x2}", "T = T", within(2));
  group.add("tanh.approx.{f16,f16x2}", "T = T", within(0, std::exp2(-10)));
  group.add("tanh.approx.{bf16,bf16x2}", "T = T", within(0, std::exp2(-8)));

  CaseOptions division = within(2.5);
  division.threads = 512;
  group.add("div.{approx,full}{,.ftz}.f32", "T = T T", division);

  // Infinities, NaNs and one angle. cuRAND's normal distribution covers the whole circle.
  CaseOptions angle = within(0, std::exp2(-20));
  angle.body = "testp.finite.f32 %p, %a0; selp.f32 %r0, 2.0, %a0, %p; $op %d0, %r0;";
  group.add("{sin,cos}.approx{,.ftz}.f32", "T = T", angle);
}

void add_convert_cases(Group& group) {
  const std::string integers = ".{u,s}{8,16,32,64}";
  const std::string rounding = ".{rn,rz,rm,rp}";
  const std::string to_whole = ".{rni,rzi,rmi,rpi}";
  const auto unary = [&](const std::string& pattern, unsigned threads = 1024) {
    group.add("cvt" + pattern, "S = T", {.threads = threads});
  };

  unary(integers + integers, 128);
  for (const std::string& to : expand_braces(integers)) {
    for (const std::string& from : expand_braces(integers)) {
      // .sat is illegal where every value fits.
      const int growth = std::stoi(to.substr(2)) - std::stoi(from.substr(2));
      const bool fits = to[1] == from[1] ? growth >= 0 : to[1] == 's' && growth > 0;
      if (!fits) unary(".sat" + to + from, 128);
    }
  }
  const CaseOptions wide{.note = "wide-registers", .threads = 128};
  group.add("cvt.{u,s}{8,16,32}.{u,s}{8,16,32}", "b32 = b32", wide);
  group.add("cvt.{u,s}64.{u,s}{8,16,32}", "b64 = b64", wide);
  group.add("cvt.{u,s}{8,16,32}.s64", "b64 = b64", wide);
  group.add("cvt.rzi.{u,s}{8,16}.f{32,64}", "b32 = T", wide);
  group.add("cvt.rn.f{32,64}.{u,s}{8,16}", "S = b32", wide);

  unary(rounding + ".{f16,f32,f64}" + integers, 512);
  unary(rounding + ".bf16.{u,s}{16,32,64}", 512);
  unary(".rn.{sat.f16,sat.f32,ftz.f32,sat.f64}.{s32,u64}", 128);
  unary(to_whole + integers + ".{f16,f32,f64}", 512);
  unary(to_whole + ".{u,s}{16,32,64}.bf16", 512);
  unary(to_whole + ".ftz" + integers + ".f32", 512);
  unary(".rni.sat.{u8,s32}.{f16,f32,f64}", 512);

  unary("{,.rni,.rzi,.rmi,.rpi}{,.sat}.{f16.f16,f32.f32,f64.f64}");
  unary("{,.rni,.rzi,.rmi,.rpi}.ftz{,.sat}.f32.f32");
  unary(to_whole + ".bf16.bf16");
  unary("{,.sat}.{f32.f16,f64.f16,f64.f32}");
  unary(".ftz{,.sat}.{f32.f16,f64.f32}");
  unary(".{f32,ftz.f32,f64}.bf16");
  unary(rounding + "{,.sat}.{f16.f32,f16.f64,f32.f64}");
  unary(rounding + ".ftz{,.sat}.{f16.f32,f32.f64}");
  unary(rounding + ".{bf16.f32,ftz.bf16.f32,bf16.f64,bf16.f16,f16.bf16}");
  unary(".{rn,rz}.{relu,satfinite,relu.satfinite}.{f16,bf16}.f32");
  unary(".{rna,rna.satfinite,rn,rz,rn.relu,rz.relu}.tf32.f32");

  group.add("cvt.{rn,rz}{,.relu}{,.satfinite}.{f16x2,bf16x2}.f32", "S = T T");
  group.add("cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32", "S = T T", {.threads = 4096});
  unary(".rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2");
  unary(".rn{,.relu}.f16x2.{e4m3x2,e5m2x2}");
  group.add("cvt.pack.sat.{u,s}16.s32", "b32 = s32 s32");
  group.add("cvt.pack.sat.{u,s}{2,4,8}.s32.b32", "b32 = s32 s32 b32");
}

}  // namespace cujit::differential
