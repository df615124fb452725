// Many entries in one file. docs/cache.md gives the layout. It holds no path, time or owner.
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

// The same entries and secret give the same bytes. An empty secret leaves it unsigned.
std::string make_bundle(const std::map<Digest, Entry>& entries, std::string_view secret);

// A bundle that has been checked from end to end. It points into `bytes`.
class Bundle {
 public:
  // With a secret, it must be signed with that one. Throws BadBundle.
  Bundle(std::string_view bytes, std::string_view secret);

  [[nodiscard]] bool is_signed() const { return is_signed_; }
  // What its entries come to as files.
  [[nodiscard]] uint64_t stored_size() const { return unpacked_size_ - count_ * sizeof(uint64_t); }

  void for_each(const std::function<void(const Entry&)>& use) const;

 private:
  std::string_view packed_;
  uint64_t count_ = 0;
  uint64_t unpacked_size_ = 0;
  bool is_signed_ = false;
};

}  // namespace wavecast::cache
