// Proof that bytes come from someone who has a shared secret: their HMAC-SHA-256.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavecast::cache {

constexpr size_t kHmacSize = 32;
constexpr size_t kMinSecretSize = 16;

// All zeros if the secret is empty.
std::string make_hmac(std::string_view secret, std::string_view bytes);

bool is_blank_hmac(std::string_view hmac);

// Returns why `hmac` does not authenticate `bytes`, or empty if it does. With an empty secret,
// everything passes.
std::string_view check_hmac(std::string_view secret, std::string_view bytes, std::string_view hmac);

}  // namespace wavecast::cache
