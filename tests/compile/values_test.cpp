#include <cujit/type_name.hpp>

#include "compile/spelling.hpp"
#include "compile/support.hpp"
#include "compile/text.hpp"

namespace shapes {
template <class T, int N>
struct Tile;
enum class Mode { fast = 3 };
}  // namespace shapes

namespace {
template <char>
struct Letter;
struct Hidden;
}  // namespace

namespace cujit::test {
namespace {

using namespace std::string_literals;
using detail::decode_text;

TEST(Arch, ParsesEverySpellingAndPrintsOne) {
  for (const char* text : {"sm_90", "compute_90", "90", "9.0"}) {
    EXPECT_EQ(Arch::parse(text), (Arch{9, 0}));
  }
  EXPECT_EQ(Arch::parse("sm_100f"), (Arch{10, 0, 'f'}));
  EXPECT_EQ((Arch{9, 0, 'a'}).to_string(), "sm_90a");
  EXPECT_LT((Arch{9, 0}), (Arch{10, 0}));
}

TEST(Arch, RefusesOtherText) {
  for (const char* text : {"", "sm_", "9", "sm_90x", "sm_9000", "-90", "sm_090", "hopper"}) {
    EXPECT_THROW(Arch::parse(text), ArgumentError) << text;
  }
}

TEST(Define, IsMadeFromOneTextOrTwoParts) {
  EXPECT_EQ(Define{"N=4"}, (Define{"N", "4"}));
  EXPECT_EQ(Define{"N=0"}, (Define{"N", 0}));
  EXPECT_EQ(Define{"DEBUG"}.value, "1");
  EXPECT_EQ(Define{"EMPTY="}.value, "");
  EXPECT_EQ(Define{"TEST=a==b"}.value, "a==b");
}

TEST(TypeName, IsWhatDeviceSourceWouldWrite) {
  EXPECT_EQ(type_name<unsigned long>(), "unsigned long");
  EXPECT_EQ(type_name<const short* const*>(), "const short* const*");
  EXPECT_EQ((type_name<shapes::Tile<long long, 4>>()), "shapes::Tile<long long, 4>");
  EXPECT_EQ(type_name<float* const volatile>(), "float* const volatile");
  EXPECT_EQ(type_name<Letter<' '>>(), "Letter<' '>");
  EXPECT_EQ(type_name<Hidden>(), "Hidden");
}

TEST(TypeName, NamesInstancesFromTypesAndValues) {
  EXPECT_EQ(template_name<float>("saxpy"), "saxpy<float>");
  EXPECT_EQ(template_name("f"), "f<>");
  EXPECT_EQ(template_name<int>("f", -2, type<bool>, true, 7U, shapes::Mode::fast, "Op"),
            "f<int, -2, bool, true, 7u, (shapes::Mode)3, Op>");
}

TEST(Spelling, IsTheSameWhicheverCompilerWroteTheType) {
  EXPECT_EQ(detail::usual_spelling("long unsigned int const *"), "const unsigned long*");
  EXPECT_EQ(detail::usual_spelling("struct ::A<B<char const> ,unsigned __int64> const"),
            "const A<B<const char>, unsigned long long>");
  EXPECT_EQ(detail::usual_spelling("long double"), "long double");
}

TEST(Text, EveryEncodingGivesTheSameUtf8) {
  const std::string expected = "a\xC3\xA9\xF0\x9F\x98\x80\n";
  for (const std::string& bytes : {"\xEF\xBB\xBF" + expected,
                                   "\xFF\xFE"
                                   "a\0\xE9\0\x3D\xD8\0\xDE\r\0\n\0"s,
                                   "\xFE\xFF\0a\0\xE9\xD8\x3D\xDE\0\0\r"s,
                                   "\xFF\xFE\0\0a\0\0\0\xE9\0\0\0\0\xF6\x01\0\n\0\0\0"s}) {
    EXPECT_EQ(decode_text(bytes, "a.cu"), expected);
  }
  EXPECT_EQ(decode_text("a\r\r\n// caf\xE9\r\n\r\n\x1A", "a.cu"), "a\n// caf\xE9\n\n");
}

TEST(Text, ANulOrABrokenEncodingIsRefusedWithItsLine) {
  EXPECT_THAT(message_of<ArgumentError>([] { Program{"int a;\nint\0b;"s, "a.cu"}; }),
              AllOf(HasSubstr("a.cu(2)"), HasSubstr("NUL")));
  for (const std::string& bytes : {"\xFF\xFE\x3D\xD8"s,
                                   "\xFF\xFE\0\xDE"
                                   "a\0"s,
                                   "\xFF\xFEx"s}) {
    EXPECT_THAT(message_of<ArgumentError>([&] { decode_text(bytes, "a.cu"); }),
                HasSubstr("UTF-16"));
  }
}

}  // namespace
}  // namespace cujit::test
