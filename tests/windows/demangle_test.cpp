#include <gtest/gtest.h>

#include <random>

#include "platform/library_file.hpp"

namespace cujit::platform {
namespace {

// The texts are those of GNU's c++filt.
constexpr std::pair<std::string_view, std::string_view> samples[]{
    {"_Z1kv", "k()"},
    {"_Z5saxpyIfEvT_PKS0_PS0_i", "void saxpy<float>(float, float const*, float*, int)"},
    {"_ZN2ns5tableE", "ns::table"},
    {"_Z4zeroIfE", "zero<float>"},
    {"_ZL1kPVKiPKPf", "k(int const volatile*, float* const*)"},
    {"_ZN2ns12_GLOBAL__N_11kEPKf4Pairh",
     "ns::(anonymous namespace)::k(float const*, Pair, unsigned char)"},
    {"_Z1kILj8ELin3ELb1EL4Mode2ELc65EEvv", "void k<8u, -3, true, (Mode)2, (char)65>()"},
    {"_Z1kIJifEEvDpPT_", "void k<int, float>(int*, float*)"},
    {"_Z1kIJEEviDpT_", "void k<>(int)"},
    {"_Z1kIJifEEvDp3BoxIT_E", "void k<int, float>(Box<int>, Box<float>)"},
    {"_Z1kPA3_A4_i", "k(int (*) [3][4])"},
    {"_Z1kPFivEPFvfdE", "k(int (*)(), void (*)(float, double))"},
    {"_Z1kM3BoxiMS_KFviE", "k(int Box::*, void (Box::*)(int) const)"},
    {"_Z1kIRiEvOT_", "void k<int&>(int&)"},
    {"_Z1kILi4EEvPAT__f", "void k<4>(float (*) [4])"},
    {"_Z1kIXadL_Z2opiEEEvv", "void k<&(op(int))>()"},
    {"_Z1kIZ4mainEUliE_EvT_", "void k<main::{lambda(int)#1}>(main::{lambda(int)#1})"},
    {"_Z1kN4cuda3std3__45arrayIfLm4EEENS2_IiLm2EEE",
     "k(cuda::std::__4::array<float, 4ul>, cuda::std::__4::array<int, 2ul>)"},
    {"_Z1kSt4pairIiS_IfdEE", "k(std::pair<int, std::pair<float, double> >)"},
    {"_Z1kI3BoxEvNT_4typeEPS2_", "void k<Box>(Box::type, Box::type*)"},
    {"_Z1kIA3_iEvPKT_", "void k<int [3]>(int const (*) [3])"},
    {"_Z1kI3BoxEvT_IiE", "void k<Box>(Box<int>)"},
    {"_Z1kA2_PA3_i", "k(int (* [2]) [3])"},
};

std::string without_spaces(std::string_view text) {
  std::string result{text};
  std::erase(result, ' ');
  return result;
}

TEST(Demangling, AgreesWithGnu) {
  for (const auto& [mangled, text] : samples) {
    EXPECT_EQ(without_spaces(demangle(mangled)), without_spaces(text)) << mangled;
  }
}

TEST(Demangling, GivesNothingForWhatItCannotRead) {
  for (const char* name : {"k", "_Z", "_Z9k", "_Z1kS_", "_Z1kT_", "_Z1kIiEvDTplfp_fp_E", "_ZN1k"}) {
    EXPECT_EQ(demangle(name), "") << name;
  }
  EXPECT_EQ(demangle("_Z1k" + std::string(100'000, 'P') + 'i'), "");
}

TEST(Demangling, SurvivesDamagedNames) {
  std::mt19937 random{7};
  for (int round = 0; round < 200; ++round) {
    for (const auto& sample : samples) {
      std::string name{sample.first};
      const char other = name[random() % name.size()];
      name[random() % name.size()] = other;
      EXPECT_LT(demangle(name).size(), 10'000U) << name;
    }
  }
}

}  // namespace
}  // namespace cujit::platform
