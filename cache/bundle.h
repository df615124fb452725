// A bundle is many cache entries in one file, with no path, time or owner. docs/cache.md gives the
// layout.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cache/entry.h"

namespace wavecast::cache {

constexpr uint64_t kMaxBundleSize = uint64_t{1} << 30;
constexpr uint64_t kMaxUnpackedSize = uint64_t{4} << 30;
constexpr uint64_t kMaxBundleEntries = 1'000'000;

struct BadBundle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The same entries and secret give the same bytes. An empty secret leaves the bundle unsigned.
std::string make_bundle(const std::map<Digest, Entry>& entries, std::string_view secret);

// A bundle that has been checked from end to end. It points into `bytes`.
class Bundle {
 public:
  // If `secret` is not empty, the bundle must be signed with it. Throws BadBundle.
  Bundle(std::string_view bytes, std::string_view secret);

  [[nodiscard]] bool is_signed() const { return is_signed_; }
  // The bytes that the entries will take as files in a cache.
  [[nodiscard]] uint64_t stored_size() const { return unpacked_size_ - count_ * sizeof(uint64_t); }

  void for_each(const std::function<void(const Entry&)>& use) const;

 private:
  std::string_view packed_;
  uint64_t count_ = 0;
  uint64_t unpacked_size_ = 0;
  bool is_signed_ = false;
};

}  // namespace wavecast::cache
