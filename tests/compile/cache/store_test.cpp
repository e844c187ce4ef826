// A store of the user's behind the local folder.

#include <future>

#include "compile/cache/remote/budget.hpp"
#include "compile/cache/remote/lease.hpp"
#include "compile/cache/remote/redis_address.hpp"
#include "compile/cache/remote/redis_store.hpp"
#include "compile/cache/remote/remote_entries.hpp"
#include "compile/cache/store_fixture.hpp"
#include "compile/scan/scan_records.hpp"

namespace cujit::test {
namespace {

using namespace std::chrono_literals;
using detail::Budget;
using detail::RedisAddress;

class UsersStore : public Fleet {
 protected:
  void SetUp() override {
    Fleet::SetUp();
    set_cache_store(store);
  }

  void miss(int count) {
    for (int number = 0; number < count; ++number) EXPECT_FALSE(is_hit_on_new_machine(number));
  }

  std::shared_ptr<MapStore> store = std::make_shared<MapStore>();
};

TEST_F(UsersStore, ServesAnotherMachineAndFillsItsFolder) {
  const Binary fresh = compile_as_new_process();
  new_machine();
  const Binary hit = compile_as_new_process();
  EXPECT_TRUE(hit.from_cache());
  EXPECT_EQ(hit.to_bytes(), fresh.to_bytes());

  const int calls = store->calls;
  EXPECT_TRUE(compile_as_new_process().from_cache());
  EXPECT_EQ(store->calls, calls);
  EXPECT_THAT(compile_as_new_process(22), Stores(22));
}

TEST_F(UsersStore, AnotherMachinesScanServesOnlyWhileTheFilesAreTheSame) {
  const auto compile_on_new_machine = [&] {
    new_machine();
    detail::ScanRecords::forget();
    return Program{"#include <value.h>" + stores_value}.compile(
        {.include_dirs = {path("first"), path("second")}});
  };
  fs::create_directory(path("first"));
  const std::string header = write("second/value.h", "#define VALUE 11");
  compile_on_new_machine();
  store->calls = 0;
  EXPECT_TRUE(compile_on_new_machine().from_cache());
  EXPECT_EQ(store->calls, 2);  // The scan and the binary. A scan of its own would be put too.

  const auto modified = fs::last_write_time(header);
  fs::last_write_time(write("second/value.h", "#define VALUE 22"), modified);
  EXPECT_THAT(compile_on_new_machine(), Stores(22));
  write("first/value.h", "#define VALUE 33");
  EXPECT_THAT(compile_on_new_machine(), Stores(33));
}

TEST_F(UsersStore, IsNotCalledUntilABackgroundCompileHasLeftItsCaller) {
  std::promise<void> released;
  store->on_call = [until = released.get_future().share()] { until.wait(); };
  EXPECT_THAT(complaints_of([&] {
                auto job = Program{stores_value}.compile_async({.defines = {{"VALUE", 11}}});
                released.set_value();
                job.get();
              }),
              IsEmpty());
  new_machine();
  EXPECT_TRUE(compile_as_new_process().from_cache());
}

TEST_F(UsersStore, IsNotUsedWithoutASecretWhichIsSaidOnce) {
  configure({.cache_secret = ""});
  EXPECT_THAT(complaints_of([&] { miss(3); }), IsOneLineWith("CUJIT_CACHE_SECRET"));
  EXPECT_EQ(store->calls, 0);
}

TEST_F(UsersStore, IsNotUsedWhileTheCacheIsOff) {
  configure({.cache = false});
  make(detail::Cache{configuration(), detail::Cache::WhenOff::keep_in_memory}, 1);
  EXPECT_EQ(store->calls, 0);
}

TEST_F(UsersStore, AnEntryWithAnyByteChangedIsAMissAndIsReplaced) {
  miss(1);
  std::string& entry = store->entries.begin()->second;
  const std::size_t size = entry.size();
  const std::string said = complaints_of([&] {
    for (std::size_t at = 0; at < size; at += 3) {
      entry[at] ^= 1;
      EXPECT_FALSE(is_hit_on_new_machine(0)) << at;
    }
  });
  EXPECT_THAT(said, IsOneLineWith("not signed"));
  EXPECT_TRUE(is_hit_on_new_machine(0));
}

TEST_F(UsersStore, EntriesThatAreSwappedUnsignedCutOrHugeAreMisses) {
  miss(2);
  std::string& entry = store->entries.at("v1-" + digest_of(0).hex());
  const std::string other = store->entries.at("v1-" + digest_of(1).hex());
  const std::string plain = detail::serialise({.log = "planted"});
  for (const std::string& bad :
       {other, plain, entry.substr(0, entry.size() - 1), entry + 'x', std::string{}}) {
    set_cache_store(store);  // With its whole budget of time.
    entry = bad;
    EXPECT_FALSE(is_hit_on_new_machine(0));
    EXPECT_TRUE(is_hit_on_new_machine(0));
  }
  set_cache_store(store);
  entry.assign(detail::largest_remote_entry + 1, 'x');
  EXPECT_FALSE(is_hit_on_new_machine(0));
#ifndef __SANITIZE_THREAD__  // There, fetching it uses up the time that replacing it needs.
  EXPECT_TRUE(is_hit_on_new_machine(0));
#endif
}

TEST_F(UsersStore, AnEntryUnderAnotherSecretIsAMiss) {
  miss(1);
  configure({.cache_secret = secret + '!'});
  miss(1);
}

TEST_F(UsersStore, OneThatThrowsFailsNoCompileAndCannotShowTheSecret) {
  store->on_call = [] { throw std::runtime_error{"no room for " + secret}; };
  EXPECT_THAT(complaints_of([&] { miss(3); }), IsOneLineWith("no room for ***"));
  // NOLINTNEXTLINE(bugprone-std-exception-baseclass): a user's store may throw anything.
  store->on_call = [] { throw 1; };
  miss(1);
  store->on_call = [] {};
  miss(1);
  EXPECT_TRUE(is_hit_on_new_machine(0));
}

TEST_F(UsersStore, OneThatHangsIsWaitedForOnce) {
  std::promise<void> released;
  store->on_call = [until = released.get_future().share()] { until.wait(); };
  EXPECT_THAT(complaints_of([&] { miss(20); }), IsOneLineWith("in time"));
  EXPECT_EQ(store->calls, 1);
  released.set_value();
}

TEST_F(UsersStore, OneThatIsSlowIsSoonLeftAlone) {
  store->on_call = [] { std::this_thread::sleep_for(200ms); };
  miss(40);
  EXPECT_LE(store->calls, 14);
}

TEST_F(UsersStore, SlowHitsGoOnWhileTheySaveTime) {
  make(new_machine(), 1, 400ms);
  store->on_call = [] { std::this_thread::sleep_for(200ms); };
  for (int i = 0; i < 12; ++i) EXPECT_TRUE(is_hit_on_new_machine(1));
}

TEST_F(UsersStore, OnlyAnEntryThatItTakesEarnsItTime) {
  const auto guarded = std::make_shared<detail::GuardedStore>(store, "it", secret);
  const auto publish = [&] {
    detail::publish(*guarded, digest_of(1), detail::data_of(detail::make_binary({})), 1min);
    return guarded->calls.left();
  };
  guarded->calls.spend(Budget::Clock::now() - 500ms);
  store->on_call = [] { throw std::runtime_error{"full"}; };
  EXPECT_LT(publish(), Budget::whole);
  store->on_call = [] {};
  EXPECT_EQ(publish(), Budget::whole);
}

struct AlwaysLeased : MapStore {
  std::string take_lease(const std::string& key, const std::string&,
                         std::chrono::milliseconds) override {
    ++asked;
    return ticket_for(key);
  }

  std::function<std::string(const std::string&)> ticket_for;
  std::atomic<int> asked{0};
};

TEST_F(UsersStore, AForgedLeaseIsNotWaitedFor) {
  const auto liar = std::make_shared<AlwaysLeased>();
  liar->ticket_for = [](const std::string&) { return "someone else"; };
  set_cache_store(liar);
  miss(3);
  EXPECT_EQ(liar->asked, 3);
}

TEST_F(UsersStore, ReplayedLeasesAreSoonNotWaitedFor) {
  const auto liar = std::make_shared<AlwaysLeased>();
  liar->ticket_for = [](const std::string& key) {
    return detail::Ticket{.holder = 1}.seal(detail::GuardedStore{nullptr, "", secret}, key);
  };
  set_cache_store(liar);
  miss(2);
  EXPECT_GT(liar->asked, 2);
  liar->asked = 0;
  for (int number = 10; number < 15; ++number) make(new_machine(), number);
  EXPECT_EQ(liar->asked, 5);
}

TEST_F(Fleet, TheSealIsHmacSha256OfVersionKeyAndContent) {
  // From Python: hmac.new(b"secret", struct.pack("<QQ", 1, 3) + b"keycontent", "sha256").
  const std::string sealed = detail::Seal{"secret"}.close("key", "content");
  std::string hex;
  for (const char c : sealed.substr(sealed.size() - 32)) {
    const auto byte = static_cast<unsigned char>(c);
    hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  EXPECT_EQ(hex, "5fb15c7e92d5a74312f2d6a687436aee5588d45d93b4c1b2c74da333dd0df6e8");
}

TEST(StoreBudget, CountsOverlappingWaitsOnceAndGrowsBackSlowly) {
  Budget budget;
  const Budget::Time start = Budget::Clock::now();
  for (int thread = 0; thread < 8; ++thread) budget.spend(start, start + 1s);
  EXPECT_EQ(budget.left(start + 1s), 1s);
  budget.spend(start + 1s, start + 9s);
  EXPECT_EQ(budget.left(start + 30s), 0s);
  EXPECT_EQ(budget.left(start + 59s), 1s);
  EXPECT_EQ(budget.left(start + 1h), Budget::whole);
}

TEST(RedisAddresses, NameHostsSocketsPasswordsAndDatabases) {
  const std::pair<const char*, RedisAddress> cases[] = {
      {"redis://host", {.host = "host"}},
      {"redis://host:1/2", {.host = "host", .port = 1, .database = 2}},
      {"valkey://[::1]:7/", {.host = "::1", .port = 7}},
      {"redis://:p@ss/w?rd@host", {.host = "host", .password = "p@ss/w?rd"}},
      {"redis://word@host", {.host = "host", .password = "word"}},
      {"redis://me:a%3Ab%21@host", {.host = "host", .user = "me", .password = "a:b!"}},
      {"unix:///run/a@b.sock?db=3", {.socket = "/run/a@b.sock", .database = 3}},
      {"redis+unix://:word@/r.sock", {.socket = "/r.sock", .password = "word"}},
      {"redis:///r.sock?password=word", {.socket = "/r.sock", .password = "word"}}};
  for (const auto& [url, address] : cases) EXPECT_EQ(RedisAddress::parse(url), address) << url;
}

TEST(RedisAddresses, OneThatIsMalformedIsRefusedAndNotQuoted) {
  for (const char* url :
       {"hunter2", "http://:hunter2@host", "rediss://:hunter2@host", "redis://me:hunter2",
        "redis://:hunter2@", "redis://host/hunter2", "redis://host:70000", "redis://host?hunter2",
        "unix://hunter2", "redis://host?password=a@hunter2"}) {
    EXPECT_THAT(message_of<std::runtime_error>([&] { RedisAddress::parse(url); }),
                AllOf(HasSubstr("CUJIT_CACHE_REMOTE"), Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace cujit::test
