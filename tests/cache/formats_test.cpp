// Bundles, HMACs, hex, sizes and Redis URLs.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

#include "base/fields.h"
#include "base/size.h"
#include "cache/bundle.h"
#include "cache/hmac.h"
#include "cache/remote/redis_url.h"

namespace wavecast::cache {
namespace {

using testing::HasSubstr;

constexpr std::string_view kSecret = "sixteen bytes, or more";

std::map<Digest, Entry> two_entries() {
  std::map<Digest, Entry> entries;
  for (const char* name : {"../../a", "/b"}) {
    entries[Digest::of(name)] = {.key = Digest::of(name), .label = name, .bytes = "code"};
  }
  return entries;
}

std::string refusal(std::string_view bytes, std::string_view secret = "") {
  try {
    const Bundle bundle(bytes, secret);
    return "";
  } catch (const BadBundle& error) {
    return error.what();
  }
}

// Overwrites a number in the header and recomputes the checksum, which needs no secret.
std::string with_header_number(std::string bytes, size_t offset, uint64_t number) {
  std::memcpy(&bytes[offset], &number, sizeof(number));
  const size_t end = bytes.size() - 48;
  return bytes.replace(end, 16, Digest::of(bytes.substr(0, end)).view());
}

// RFC 4231, case 2.
TEST(Hmac, IsHmacSha256) {
  EXPECT_EQ(to_hex(make_hmac("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

TEST(Bundle, GivesBackItsEntries) {
  const std::string bytes = make_bundle(two_entries(), kSecret);
  std::map<Digest, Entry> read;
  Bundle(bytes, kSecret).for_each([&](const Entry& entry) { read[entry.key] = entry; });
  EXPECT_EQ(read, two_entries());
}

TEST(Bundle, EveryTruncationAndFlippedBitIsRefused) {
  const std::string whole = make_bundle(two_entries(), kSecret);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_NE(refusal(whole.substr(0, size)), "") << size;
  }
  for (size_t bit = 0; bit < whole.size() * 8; ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_NE(refusal(damaged, bit / 8 + kHmacSize < whole.size() ? "" : kSecret), "") << bit;
  }
}

TEST(Bundle, AWrongCountOrSizeInTheHeaderIsRefused) {
  const std::string whole = make_bundle(two_entries(), kSecret);
  EXPECT_EQ(refusal(with_header_number(whole, 12, 2), kSecret), "");
  EXPECT_THAT(refusal(with_header_number(whole, 12, 1), kSecret), HasSubstr("changed since"));
  for (const uint64_t count : {0, 1, 3}) {
    EXPECT_THAT(refusal(with_header_number(whole, 12, count)), HasSubstr("malformed"));
  }
  for (const uint64_t size : {10, 1 << 30}) {
    EXPECT_THAT(refusal(with_header_number(whole, 20, size)), HasSubstr("malformed"));
  }
  EXPECT_THAT(refusal(with_header_number(whole, 12, 1'000'001)), HasSubstr("limit"));
  EXPECT_THAT(refusal(with_header_number(whole, 20, uint64_t{5} << 30)), HasSubstr("limit"));
}

TEST(Hex, IsTwoLowercaseDigitsForEachByte) {
  for (int byte = 0; byte < 256; ++byte) {
    const std::string bytes{'\0', static_cast<char>(byte)};
    const std::string digits = fmt::format("00{:02x}", byte);
    EXPECT_EQ(to_hex(bytes), digits);
    EXPECT_EQ(from_hex(digits), bytes);
  }
  EXPECT_EQ(from_hex(""), "");
  for (const char* text : {"a", "AB", "0x", "+1", "ab c", "g0"}) {
    EXPECT_EQ(from_hex(text), std::nullopt) << text;
  }
}

TEST(Size, IsReadAsPeopleWriteIt) {
  EXPECT_EQ(parse_size("2GiB"), 2147483648);
  EXPECT_EQ(parse_size(" 1.5 gb\r"), 1500000000);
  EXPECT_EQ(parse_size("512Mi"), 536870912);
  EXPECT_EQ(parse_size("10k"), 10000);
  EXPECT_EQ(parse_size("77"), 77);
  for (const char* text : {"", "GiB", "-1", "2 GiBs", "1e3", "nan", "inf", "9999999999T", "2,5G"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
  EXPECT_EQ(size_text(1536), "1.5 KiB");
}

TEST(RedisUrl, HasEveryPart) {
  const RedisUrl url = RedisUrl::parse("REDIS://ci:p@s/s:%25?@[::1]:7000/3?timeout=0.5");
  EXPECT_EQ(url.user, "ci");
  EXPECT_EQ(url.password, "p@s/s:%?");
  EXPECT_EQ(url.timeout.count(), 0.5);
  EXPECT_EQ(url.shown(), "redis://[::1]:7000/3");
  EXPECT_EQ(RedisUrl::parse("redis://secret@cache/").password, "secret");
  EXPECT_EQ(RedisUrl::parse("redis://cache").shown(), "redis://cache:6379/0");
}

// RFC 3986 allows few of these, so a general URL parser cannot take the place of ours.
TEST(RedisUrl, APasswordNeedsNoEscapes) {
  const std::map<std::string, std::string> passwords{{"a/b+c==", "a/b+c=="},
                                                     {"a#b?c@d", "a#b?c@d"},
                                                     {"a b[]\"", "a b[]\""},
                                                     {"100%", "100%"},
                                                     {"%zz%4", "%zz%4"},
                                                     {"%4A%4a", "JJ"},
                                                     {"caf\xC3\xA9", "caf\xC3\xA9"}};
  for (const auto& [written, meant] : passwords) {
    const RedisUrl url = RedisUrl::parse("redis://a%40b:" + written + "@my_cache:1");
    EXPECT_EQ(url.user, "a@b");
    EXPECT_EQ(url.password, meant);
    EXPECT_EQ(url.shown(), "redis://my_cache:1/0");
  }
  EXPECT_EQ(RedisUrl::parse("redis://[fe80::1%eth0]?timeout=1e-1").host, "fe80::1%eth0");
}

TEST(RedisUrl, AMistakeIsRefusedWithoutShowingThePassword) {
  for (const char* text : {"cache:6379", "rediss://:hunter2@cache", "redis://:hunter2@",
                           "redis://:hunter2@a:70000", "redis://:hunter2@a/x",
                           "redis://a?password=hunter2", "redis://a?timeout=nan", "redis://[::1"}) {
    EXPECT_THAT([&] { RedisUrl::parse(text); },
                testing::ThrowsMessage<std::invalid_argument>(testing::Not(HasSubstr("hunter2"))))
        << text;
  }
}

}  // namespace
}  // namespace wavecast::cache
