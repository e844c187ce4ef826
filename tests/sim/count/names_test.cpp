#include <gtest/gtest.h>

#include <stdexcept>

#include "sim/config/counters.hpp"
#include "sim/report/output.hpp"

namespace cujit::sim {
namespace {

TEST(PlainName, KeepsScopesAndNothingThatDiffersBetweenInstances) {
  EXPECT_EQ(plain_name("saxpy"), "saxpy");
  EXPECT_EQ(plain_name("_ZN2ns5scaleIfLi4EEEvPT_"), "ns::scale");
  EXPECT_EQ(plain_name("_ZN2ns5scaleIfLi4EEEvPT_", TemplateArguments::kept), "ns::scale<float, 4>");
  EXPECT_EQ(plain_name("_ZN12_GLOBAL__N_11fEi"), "f");
  EXPECT_EQ(plain_name("_ZNK3BoxIiEclEi"), "Box::operator()");
  EXPECT_EQ(plain_name("_ZltIiEb3BoxIT_ES2_"), "operator<");
  EXPECT_EQ(plain_name("_ZNK3BoxcvjEv"), "Box::operator unsigned int");
  EXPECT_EQ(plain_name("_ZZ1kPiENKUliE_clEi"), "k::{lambda#1}::operator()");
}

TEST(Budget, ReadsListsAndScopedNames) {
  const auto budgets =
      Budget::parse("ns::k:bank_conflicts=0, sectors_per_request=4.5;instructions=1e6");
  ASSERT_EQ(budgets.size(), 3U);
  EXPECT_EQ(budgets[1].text(), "ns::k:sectors_per_request=4.5");
  EXPECT_EQ(budgets[2].text(), "*:instructions=1000000");
}

TEST(Budget, RefusesWhatItCannotRead) {
  for (const char* text : {"k", "k:", ":branches=1", "k:conflicts=0", "k:branches=-1",
                           "k:branches=nan", "k:branches=1x", "k:branches=1;;"}) {
    EXPECT_THROW(Budget::parse(text), std::invalid_argument) << text;
  }
}

TEST(Budget, NamesWholeKernels) {
  EXPECT_FALSE(Budget{"transpose"}.names("transpose_naive"));
  EXPECT_TRUE(Budget{"trans*"}.names("transpose_naive"));
  EXPECT_TRUE(Budget{"*pose*ve"}.names("transpose_naive"));
  EXPECT_FALSE(Budget{"ab*ba"}.names("aba"));
}

}  // namespace
}  // namespace cujit::sim
