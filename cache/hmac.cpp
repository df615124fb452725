#include "cache/hmac.h"

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_verify_32.h>

namespace wavecast::cache {
namespace {

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

// libsodium's HMAC functions pick no implementation at run time, so they need no sodium_init.
std::string make_hmac(std::string_view secret, std::string_view bytes) {
  std::string hmac(kHmacSize, '\0');
  if (secret.empty()) return hmac;
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, as_bytes(secret), secret.size());
  crypto_auth_hmacsha256_update(&state, as_bytes(bytes), bytes.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(hmac.data()));
  return hmac;
}

bool is_blank_hmac(std::string_view hmac) {
  return hmac.find_first_not_of('\0') == std::string_view::npos;
}

std::string_view check_hmac(std::string_view secret, std::string_view bytes,
                            std::string_view hmac) {
  if (secret.empty()) return {};
  if (hmac.size() != kHmacSize || is_blank_hmac(hmac)) return "it is not signed, but a key is set";
  if (crypto_verify_32(as_bytes(hmac), as_bytes(make_hmac(secret, bytes))) == 0) return {};
  return "it was signed with another key, or changed since";
}

}  // namespace wavecast::cache
