#include "cache/bundle.h"

#include <fmt/format.h>
#include <zstd.h>

#include <memory>

#include "base/fields.h"
#include "base/size.h"
#include "cache/hmac.h"

namespace wavecast::cache {
namespace {

constexpr std::string_view kBundleMagic = "WAVEBNDL";
constexpr uint32_t kBundleVersion = 1;
constexpr int kZstdLevel = 9;
constexpr size_t kTrailerSize = sizeof(Digest) + kHmacSize;

void check_limits(uint64_t count, uint64_t unpacked_size, uint64_t packed_size) {
  if (count > kMaxBundleEntries || unpacked_size > kMaxUnpackedSize ||
      packed_size > kMaxBundleSize) {
    throw BadBundle(fmt::format("it is past the limit of {} entries, {} unpacked or {} packed",
                                kMaxBundleEntries, size_text(kMaxUnpackedSize),
                                size_text(kMaxBundleSize)));
  }
}

[[noreturn]] void malformed() { throw BadBundle("its contents are malformed"); }

// Reads a zstd frame piece by piece. Memory grows only as bytes are really decompressed, whatever
// sizes the bundle claims.
class Decompressor {
 public:
  Decompressor(std::string_view packed, uint64_t size)
      : input_{.src = packed.data(), .size = packed.size(), .pos = 0}, left_(size) {
    if (!stream_) throw std::bad_alloc();
  }

  std::string take(uint64_t size) {
    if (size > left_) malformed();
    left_ -= size;
    std::string bytes;
    while (bytes.size() < size) {
      const size_t filled = bytes.size();
      bytes.resize(std::min<uint64_t>(size, filled + ZSTD_DStreamOutSize()));
      ZSTD_outBuffer output{.dst = bytes.data(), .size = bytes.size(), .pos = filled};
      while (output.pos < output.size) step(output);
    }
    return bytes;
  }

  void finish() {
    ZSTD_outBuffer none{};
    while (!is_at_end_) step(none);
    if (left_ != 0 || input_.pos != input_.size) malformed();
  }

 private:
  void step(ZSTD_outBuffer& output) {
    const size_t before = input_.pos + output.pos;
    const size_t result = ZSTD_decompressStream(stream_.get(), &output, &input_);
    is_at_end_ = result == 0;
    if (ZSTD_isError(result) != 0 || input_.pos + output.pos == before) malformed();
  }

  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer input_;
  uint64_t left_;
  bool is_at_end_ = false;
};

}  // namespace

std::string make_bundle(const std::map<Digest, Entry>& entries, std::string_view secret) {
  std::string unpacked;
  for (const auto& [key, entry] : entries) append_field(unpacked, serialize(entry));
  check_limits(entries.size(), unpacked.size(), 0);
  std::string bytes(kBundleMagic);
  append_number(bytes, kBundleVersion);
  append_number<uint64_t>(bytes, entries.size());
  append_number<uint64_t>(bytes, unpacked.size());
  const size_t start = bytes.size();
  bytes.resize(start + ZSTD_compressBound(unpacked.size()));
  const size_t size = ZSTD_compress(&bytes[start], bytes.size() - start, unpacked.data(),
                                    unpacked.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) throw BadBundle(ZSTD_getErrorName(size));
  bytes.resize(start + size);
  bytes.append(Digest::of(bytes).view());
  bytes.append(make_hmac(secret, bytes));
  check_limits(entries.size(), unpacked.size(), bytes.size());
  return bytes;
}

Bundle::Bundle(std::string_view bytes, std::string_view secret) {
  if (!bytes.starts_with(kBundleMagic)) {
    throw BadBundle("it is no bundle from 'wavecast cache export'");
  }
  std::string_view rest = bytes.substr(kBundleMagic.size());
  const uint32_t version = take_number<uint32_t>(rest).value_or(kBundleVersion);
  if (version != kBundleVersion) {
    throw BadBundle(fmt::format("its format is version {}, and this wavecast reads version {}",
                                version, kBundleVersion));
  }
  count_ = take_number<uint64_t>(rest).value_or(0);
  unpacked_size_ = take_number<uint64_t>(rest).value_or(0);
  check_limits(count_, unpacked_size_, bytes.size());
  if (rest.size() < kTrailerSize ||
      !bytes.substr(bytes.size() - kTrailerSize)
           .starts_with(Digest::of(bytes.substr(0, bytes.size() - kTrailerSize)).view())) {
    throw BadBundle("it is damaged or cut short");
  }
  packed_ = rest.substr(0, rest.size() - kTrailerSize);
  const std::string_view hmac = bytes.substr(bytes.size() - kHmacSize);
  is_signed_ = !is_blank_hmac(hmac);
  const std::string_view refusal =
      check_hmac(secret, bytes.substr(0, bytes.size() - kHmacSize), hmac);
  if (!refusal.empty()) throw BadBundle(std::string(refusal));
  for_each([](const Entry&) {});
}

void Bundle::for_each(const std::function<void(const Entry&)>& use) const {
  Decompressor decompressor(packed_, unpacked_size_);
  for (uint64_t index = 0; index < count_; ++index) {
    const std::string length = decompressor.take(sizeof(uint64_t));
    std::string_view length_bytes = length;
    const uint64_t size = take_number<uint64_t>(length_bytes).value_or(0);
    if (size > kMaxEntrySize) {
      throw BadBundle("it has an entry past the limit of " + size_text(kMaxEntrySize));
    }
    const std::optional<Entry> entry = deserialize(decompressor.take(size));
    if (!entry) malformed();
    use(*entry);
  }
  decompressor.finish();
}

}  // namespace wavecast::cache
