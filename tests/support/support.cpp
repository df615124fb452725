#include "tests/support/support.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace wavecast::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "wavecast test XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::vector<fs::path> TemporaryFolder::files() const {
  std::vector<fs::path> found;
  for (const auto& entry : fs::recursive_directory_iterator(path_)) {
    if (entry.is_regular_file()) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

std::vector<fs::path> TemporaryFolder::entries() const {
  std::vector<fs::path> found = files();
  std::erase_if(found, [](const fs::path& path) { return path.extension() != ".wavecast"; });
  return found;
}

void write_file(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

testing::AssertionResult fails(wavecast_status status, const std::vector<std::string>& words,
                               const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.status() != status) {
      return testing::AssertionFailure() << "status " << error.status() << ": " << message;
    }
    for (const std::string& word : words) {
      if (message.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "no '" << word << "' in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it did not fail";
}

uint64_t get_bits(std::span<const uint8_t> bytes, int bits, uint64_t index) {
  uint64_t code = 0;
  if (bits >= 8) std::memcpy(&code, &bytes[index * bits / 8], bits / 8);
  for (int b = 0; bits < 8 && b < bits; ++b) {
    const uint64_t at = index * bits + b;
    code |= ((bytes[at / 8] >> (at % 8)) & 1U) << b;
  }
  return code;
}

void set_bits(std::span<uint8_t> bytes, int bits, uint64_t index, uint64_t code) {
  if (bits >= 8) std::memcpy(&bytes[index * bits / 8], &code, bits / 8);
  for (int b = 0; bits < 8 && b < bits; ++b) {
    const uint64_t at = index * bits + b;
    bytes[at / 8] = (bytes[at / 8] & ~(1U << (at % 8))) | (((code >> b) & 1) << (at % 8));
  }
}

std::vector<uint8_t> pack(std::span<const uint64_t> codes, int bits) {
  std::vector<uint8_t> bytes((codes.size() * bits + 7) / 8);
  for (size_t i = 0; i < codes.size(); ++i) set_bits(bytes, bits, i, codes[i]);
  return bytes;
}

std::vector<uint64_t> unpack(std::span<const uint8_t> bytes, int bits, size_t count) {
  std::vector<uint64_t> codes(count);
  for (size_t i = 0; i < count; ++i) codes[i] = get_bits(bytes, bits, i);
  return codes;
}

std::vector<uint64_t> cast_codes(const Context& context, const Type& from, const Type& to,
                                 std::span<const uint64_t> codes, const CastOptions& options) {
  const std::vector<uint8_t> input = pack(codes, from.bits);
  std::vector<uint8_t> output((codes.size() * to.bits + 7) / 8, 0xA5);
  const std::vector<int64_t> shape{std::ssize(codes)};
  context.cast(Tensor(input.data(), from.format, shape), Tensor(output.data(), to.format, shape),
               options);
  return unpack(output, to.bits, codes.size());
}

bool is_thorough() { return secure_getenv("WAVECAST_TEST_THOROUGH") != nullptr; }

void missing(const std::string& what) {
  ASSERT_EQ(secure_getenv("WAVECAST_TEST_REQUIRE_ALL"), nullptr) << what << " is missing";
  GTEST_SKIP() << what << " is missing";
}

}  // namespace wavecast::test
