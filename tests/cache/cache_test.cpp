#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "cache/disk_cache.h"
#include "cache/file.h"
#include "tests/support/support.h"

namespace wavecast::cache {
namespace {

using namespace std::string_literals;

class DiskCacheTest : public testing::Test {
 protected:
  test::TemporaryFolder folder_;
  DiskCache cache_{folder_.path() / "not yet made"};
  Digest key_ = Digest::of("key");
  Entry entry_{.label = "a label", .producer = "maker:1", .bytes = "some\0bytes"s};
};

TEST(Digest, IsXxh3With128Bits) {
  EXPECT_EQ(Digest::of("").hex(), "99aa06d3014798d86001c324468d497f");
}

TEST_F(DiskCacheTest, ReturnsWhatWasStored) {
  EXPECT_EQ(cache_.load(key_), std::nullopt);
  cache_.store(key_, entry_);
  EXPECT_EQ(cache_.load(key_), entry_);
  EXPECT_EQ(cache_.load(Digest::of("other")), std::nullopt);
  EXPECT_EQ(folder_.files(), std::vector{cache_.path_of(key_)});
}

TEST_F(DiskCacheTest, WritesTheDocumentedLayout) {
  const std::string body = "\x10\0\0\0\0\0\0\0"s + std::string(key_.view()) +
                           "\x07\0\0\0\0\0\0\0a label"s + "\x07\0\0\0\0\0\0\0maker:1"s +
                           "\x0A\0\0\0\0\0\0\0some\0bytes"s;
  cache_.store(key_, entry_);
  EXPECT_EQ(read_file(folder_.path() / "not yet made" / key_.hex().substr(0, 2) /
                      (key_.hex() + ".wavecast")),
            "WAVECAST\x01\0\0\0"s + std::string(Digest::of(body).view()) + body);
}

TEST_F(DiskCacheTest, EveryTruncationAndFlippedBitIsAMiss) {
  const std::string whole = serialize(key_, entry_);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(deserialize(key_, whole.substr(0, size)), std::nullopt) << size;
  }
  for (size_t bit = 0; bit < whole.size() * 8; ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_EQ(deserialize(key_, damaged), std::nullopt) << bit;
  }
  EXPECT_EQ(deserialize(key_, whole + "x"), std::nullopt);
}

TEST_F(DiskCacheTest, AnotherKeysFileIsAMiss) {
  cache_.store(key_, entry_);
  test::write_file(cache_.path_of(key_), serialize(Digest::of("other"), entry_));
  EXPECT_EQ(cache_.load(key_), std::nullopt);
}

TEST_F(DiskCacheTest, APipeInPlaceOfAnEntryIsAMissAndIsReplaced) {
  std::filesystem::create_directories(cache_.path_of(key_).parent_path());
  ASSERT_EQ(mkfifo(cache_.path_of(key_).c_str(), 0600), 0);
  EXPECT_EQ(cache_.load(key_), std::nullopt);
  cache_.store(key_, entry_);
  EXPECT_EQ(cache_.load(key_), entry_);
}

TEST_F(DiskCacheTest, AReaderNeverSeesHalfAWrite) {
  const Entry other{.label = "other", .producer = "maker:2", .bytes = std::string(300'000, 'x')};
  cache_.store(key_, entry_);
  std::atomic<int> writing = 2;
  const auto write = [&](const Entry& entry) {
    for (int i = 0; i < 100; ++i) cache_.store(key_, entry);
    --writing;
  };
  const std::jthread first(write, entry_);
  const std::jthread second(write, other);
  while (writing > 0) {
    const auto seen = cache_.load(key_);
    ASSERT_TRUE(seen == entry_ || seen == other);
  }
  EXPECT_EQ(folder_.files().size(), 1);
}

TEST_F(DiskCacheTest, AnUncommittedFileLeavesTheOldOneAndNoLitter) {
  test::write_file(folder_.path() / "file", "old");
  AtomicFile(folder_.path() / "file").write("new");
  EXPECT_EQ(read_file(folder_.path() / "file"), "old");
  EXPECT_EQ(folder_.files().size(), 1);
}

}  // namespace
}  // namespace wavecast::cache
