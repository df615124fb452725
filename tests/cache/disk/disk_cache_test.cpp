#include "cache/disk/disk_cache.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "base/atomic_file.h"
#include "tests/support/processes.h"

namespace wavecast::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class DiskCacheTest : public testing::Test {
 protected:
  [[nodiscard]] const Folder& own() const { return cache_.folders()[0]; }
  [[nodiscard]] Entry load() const { return own().load(key_).entry; }

  // An entry whose file has 1000 bytes.
  static Entry numbered(int number) {
    return {.key = Digest::of(std::to_string(number)), .bytes = std::string(1000 - 76, 'x')};
  }

  [[nodiscard]] std::vector<int> stored_numbers() const {
    std::vector<int> numbers;
    for (int i = 0; i < 30; ++i) {
      if (own().load(numbered(i).key).health == Health::good) numbers.push_back(i);
    }
    return numbers;
  }

  test::TemporaryFolder folder_;
  DiskCache cache_{folder_.path() / "not/yet made", {}, 1 << 30};
  Digest key_ = Digest::of("key");
  Entry entry_{.key = key_, .label = "a label", .producer = "maker:1", .bytes = "some\0bytes"s};
};

TEST(Digest, IsXxh3With128Bits) {
  EXPECT_EQ(Digest::of("").hex(), "99aa06d3014798d86001c324468d497f");
}

TEST_F(DiskCacheTest, ReturnsWhatWasStored) {
  EXPECT_EQ(own().load(key_).health, Health::absent);
  cache_.store(entry_);
  EXPECT_EQ(load(), entry_);
  EXPECT_EQ(own().load(Digest::of("other")).health, Health::absent);
}

TEST_F(DiskCacheTest, WritesTheDocumentedLayout) {
  const std::string body = "\x10\0\0\0\0\0\0\0"s + std::string(key_.view()) +
                           "\x07\0\0\0\0\0\0\0a label"s + "\x07\0\0\0\0\0\0\0maker:1"s +
                           "\x0A\0\0\0\0\0\0\0some\0bytes"s;
  cache_.store(entry_);
  EXPECT_EQ(read_file(folder_.path() / "not/yet made" / key_.hex().substr(0, 2) /
                      (key_.hex() + ".wavecast")),
            "WAVECAST\x01\0\0\0"s + std::string(Digest::of(body).view()) + body);
}

TEST_F(DiskCacheTest, EveryTruncationAndFlippedBitIsAMiss) {
  const std::string whole = serialize(entry_);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(deserialize(whole.substr(0, size)), std::nullopt) << size;
  }
  for (size_t bit = 0; bit < whole.size() * 8; ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_EQ(deserialize(damaged), std::nullopt) << bit;
  }
  EXPECT_EQ(deserialize(whole + "x"), std::nullopt);
}

TEST_F(DiskCacheTest, AFileWithTheWrongKeyIsDamagedAndIsRemovedOnlyWhenServed) {
  cache_.store(entry_);
  test::write_file(own().path_of(key_), serialize(numbered(1)));
  EXPECT_EQ(own().load(key_).health, Health::damaged);
  EXPECT_EQ(own().load(key_, LoadMode::serve).health, Health::damaged);
  EXPECT_EQ(own().load(key_).health, Health::absent);
}

TEST_F(DiskCacheTest, APipeInPlaceOfAnEntryIsAMissAndIsReplaced) {
  cache_.store(entry_);
  fs::remove(own().path_of(key_));
  ASSERT_EQ(mkfifo(own().path_of(key_).c_str(), 0600), 0);
  EXPECT_EQ(own().load(key_).health, Health::damaged);
  cache_.store(entry_);
  EXPECT_EQ(load(), entry_);
}

TEST_F(DiskCacheTest, AReaderNeverSeesHalfAWrite) {
  const Entry other{.key = key_, .label = "other", .bytes = std::string(300'000, 'x')};
  cache_.store(entry_);
  std::atomic<int> writing = 2;
  const auto write = [&](const Entry& entry) {
    for (int i = 0; i < 100; ++i) cache_.store(entry);
    --writing;
  };
  const std::jthread first(write, entry_);
  const std::jthread second(write, other);
  while (writing > 0) {
    const Entry seen = load();
    ASSERT_TRUE(seen == entry_ || seen == other);
  }
}

TEST_F(DiskCacheTest, AnUncommittedFileLeavesTheOldOneAndNoTemporaryFile) {
  test::write_file(folder_.path() / "file", "old");
  AtomicFile(folder_.path() / "file").write("new");
  EXPECT_EQ(read_file(folder_.path() / "file"), "old");
  EXPECT_EQ(folder_.files().size(), 1);
}

TEST_F(DiskCacheTest, ADeadWritersTemporaryFileIsRemovedButNotALivingWriters) {
  AtomicFile living(folder_.path() / "file");
  test::write_file(folder_.path() / ".wavecast-0123456789abcdef.tmp", "dead");
  test::write_file(folder_.path() / ".wavecast-notes.tmp", "a user's");
  EXPECT_EQ(remove_abandoned_files(folder_.path()), 1);
  living.commit();
  EXPECT_THAT(folder_.files(), testing::ElementsAre(folder_.path() / ".wavecast-notes.tmp",
                                                    folder_.path() / "file"));
}

TEST_F(DiskCacheTest, EvictsTheLeastRecentlyUsedAcrossProcesses) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (int i = 0; i < 10; ++i) {
    DiskCache(own().path(), {}, 10'000).store(numbered(i));
    fs::last_write_time(own().path_of(numbered(i).key), long_ago + std::chrono::seconds(i));
  }
  ASSERT_EQ(own().load(numbered(0).key, LoadMode::serve).health, Health::good);
  ASSERT_EQ(stored_numbers().size(), 10);
  DiskCache last(own().path(), {}, 10'000);
  last.store(numbered(10));
  EXPECT_THAT(stored_numbers(), testing::ElementsAre(0, 3, 4, 5, 6, 7, 8, 9, 10));
  EXPECT_EQ(last.evictions(), 2);
}

TEST_F(DiskCacheTest, EvictsWhatItHasStoredOrServedLastThoughASlowClockDatedIt) {
  for (int i = 0; i < 9; ++i) cache_.store(numbered(i));
  DiskCache slow(own().path(), {}, 10'000);
  slow.store(numbered(9));
  ASSERT_EQ(slow.serve(numbered(0).key).health, Health::good);
  const auto now = fs::file_time_type::clock::now();
  for (int i = 0; i < 10; ++i) {
    const std::chrono::minutes age(i == 0 || i == 9 ? 60 : 10 - i);
    fs::last_write_time(own().path_of(numbered(i).key), now - age);
  }
  slow.store(numbered(10));
  EXPECT_THAT(stored_numbers(), testing::ElementsAre(0, 3, 4, 5, 6, 7, 8, 9, 10));
}

TEST_F(DiskCacheTest, KeepsItsLimitUnderManyWriters) {
  {
    std::vector<std::jthread> writers;
    writers.reserve(6);
    for (int first = 0; first < 30; first += 5) {
      writers.emplace_back([&, first] {
        DiskCache cache(own().path(), {}, 8000);
        for (int i = first; i < first + 5; ++i) cache.store(numbered(i));
      });
    }
  }
  EXPECT_THAT(stored_numbers().size(), testing::AllOf(testing::Ge(7), testing::Le(8)));
}

TEST_F(DiskCacheTest, ACompileLockIsForOneKeyAndEndsWithItsHolder) {
  const auto try_lock = [&](const Digest& key) {
    return cache_.lock_key(key, Deadline(Seconds(0))).result;
  };
  const fs::path mark = folder_.path() / "claimed";
  test::Child holder([&] {
    const DiskCache::CompileLock compile_lock = cache_.lock_key(key_, Deadline(Seconds(0)));
    // The holder's own child outlives it, and must not keep the lock.
    const test::Child grandchild([&] {
      test::write_file(mark, "");
      return test::eventually([&] { return !fs::exists(mark); });
    });
    return test::eventually([] { return false; });
  });
  ASSERT_TRUE(test::eventually([&] { return fs::exists(mark); }));
  EXPECT_EQ(try_lock(key_), LockResult::busy);
  EXPECT_EQ(try_lock(Digest::of("other")), LockResult::taken);
  holder.kill();
  EXPECT_EQ(try_lock(key_), LockResult::taken);
}

}  // namespace
}  // namespace wavecast::cache
