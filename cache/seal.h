// Proof that bytes come from someone who has a shared secret: their HMAC-SHA-256.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavecast::cache {

constexpr size_t kSealSize = 32;
constexpr size_t kMinSecretSize = 16;

// All zeros if the secret is empty.
std::string make_seal(std::string_view secret, std::string_view bytes);

bool is_blank_seal(std::string_view seal);

// Why the bytes are refused, or empty. Without a secret, none are.
std::string_view check_seal(std::string_view secret, std::string_view bytes, std::string_view seal);

}  // namespace wavecast::cache
