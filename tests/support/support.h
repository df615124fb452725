#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tests/support/oracle.h"
#include "wavecast/wavecast.hpp"

namespace wavecast::test {

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // All regular files below it, sorted.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  // Those that are a cache's entries.
  [[nodiscard]] std::vector<std::filesystem::path> entries() const;

 private:
  std::filesystem::path path_;
};

void write_file(const std::filesystem::path& path, const std::string& bytes);

// Succeeds if `action` throws a wavecast::Error with that status, whose message has every word.
testing::AssertionResult fails(wavecast_status status, const std::vector<std::string>& words,
                               const std::function<void()>& action);

inline testing::AssertionResult rejects(const std::vector<std::string>& words,
                                        const std::function<void()>& action) {
  return fails(WAVECAST_INVALID_ARGUMENT, words, action);
}

// Element `index` of an array of `bits`-bit codes, one bit at a time.
uint64_t get_bits(std::span<const uint8_t> bytes, int bits, uint64_t index);
void set_bits(std::span<uint8_t> bytes, int bits, uint64_t index, uint64_t code);

std::vector<uint8_t> pack(std::span<const uint64_t> codes, int bits);
std::vector<uint64_t> unpack(std::span<const uint8_t> bytes, int bits, size_t count);

// A contiguous, packed cast on the CPU.
std::vector<uint64_t> cast_codes(const Context& context, const Type& from, const Type& to,
                                 std::span<const uint64_t> codes, const CastOptions& options = {});

// Whether to try every combination, as `./dev test-all` does, and not a spread of them.
bool is_thorough();

// Skips the test, or fails it where WAVECAST_TEST_REQUIRE_ALL is set, as it is in CI.
void missing(const std::string& what);

}  // namespace wavecast::test
