#include "cache/seal.h"

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_verify_32.h>

namespace wavecast::cache {
namespace {

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

// These functions pick no implementation at run time, so they need no sodium_init.
std::string make_seal(std::string_view secret, std::string_view bytes) {
  std::string seal(kSealSize, '\0');
  if (secret.empty()) return seal;
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, as_bytes(secret), secret.size());
  crypto_auth_hmacsha256_update(&state, as_bytes(bytes), bytes.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(seal.data()));
  return seal;
}

bool is_blank_seal(std::string_view seal) {
  return seal.find_first_not_of('\0') == std::string_view::npos;
}

std::string_view check_seal(std::string_view secret, std::string_view bytes,
                            std::string_view seal) {
  if (secret.empty()) return {};
  if (seal.size() != kSealSize || is_blank_seal(seal)) return "it is not signed, but a key is set";
  if (crypto_verify_32(as_bytes(seal), as_bytes(make_seal(secret, bytes))) == 0) return {};
  return "it was signed with another key, or changed since";
}

}  // namespace wavecast::cache
