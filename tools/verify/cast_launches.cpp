// Checks of the ways to launch a cast: strides, alignments and graphs.
#include <fmt/format.h>

#include <array>

#include "runtime/ops/cast.h"
#include "tools/verify/cast_checks.h"
#include "tools/verify/codes.h"
#include "tools/verify/device_cast.h"

namespace wavecast::verify {
namespace {

namespace cast = runtime::cast;

constexpr int64_t kRows = 7;
constexpr int64_t kColumns = 45;
// Room for every placement below, with untouched bytes on both sides.
constexpr int64_t kBufferElements = 1024;
constexpr int64_t kMargin = 64;
constexpr char kGuard = '\xA5';

struct Layout {
  const char* name;
  Placement input;
  Placement output;
  bool suits_packed_output = true;
};

std::vector<Layout> layouts() {
  const Placement dense{.strides = {kColumns, 1}};
  const Placement padded{.strides = {64, 1}};
  const Placement transposed{.strides = {1, kRows}};
  return {
      {"contiguous", dense, dense},
      {"x[1:]", {.strides = {kColumns, 1}, .offset = 1}, dense},
      {"padded rows", padded, padded},
      {"odd row strides", {.strides = {51, 1}}, {.strides = {52, 1}}},
      {"transposed input", transposed, dense},
      {"reversed input", {.strides = {-kColumns, -1}, .offset = kRows * kColumns}, padded},
      {"broadcast input", {.strides = {0, 1}}, padded},
      {"misaligned",
       {.strides = {kColumns, 1}, .byte_offset = 1},
       {.strides = {kColumns, 1}, .byte_offset = 3}},
      {"both transposed", transposed, transposed, false},
      {"strided output", dense, {.strides = {2 * kColumns, 2}}, false},
  };
}

uint64_t place(const Placement& placement, int64_t index) {
  return placement.offset + index / kColumns * placement.strides[0] +
         index % kColumns * placement.strides[1];
}

std::string guarded_buffer(int bits) {
  // NOLINTNEXTLINE(modernize-return-braced-init-list): braces would list two characters.
  return std::string(bytes_for(kBufferElements, bits) + 2 * kMargin, kGuard);
}

void check_layout(runtime::Kernel& kernel, Layout layout, const std::vector<uint64_t>& samples,
                  Tally& tally) {
  const Conversion conversion = conversion_of(kernel.spec());
  const int in_bits = cast::input_bits(kernel.spec());
  const int out_bits = cast::output_bits(kernel.spec());
  layout.input.byte_offset += kMargin;
  layout.output.byte_offset += kMargin;

  std::vector<uint64_t> codes(kBufferElements);
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = samples[i * 7919 % samples.size()];
  const DeviceBuffer input(
      kernel.device(), std::string(layout.input.byte_offset, kGuard) + pack_codes(codes, in_bits));
  std::string result = guarded_buffer(out_bits);
  const DeviceBuffer output(kernel.device(), result);
  launch_cast(kernel, input, output,
              {.shape = {kRows, kColumns},
               .input = layout.input,
               .output = layout.output,
               .seed = {kSeed, nullptr},
               .offset = {kOffset, nullptr}});
  output.download(result);

  const uint64_t wrong_before = tally.wrong;
  std::string rest = result;
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    const uint64_t code = codes[place(layout.input, i)];
    const uint64_t at = place(layout.output, i);
    compare(tally, conversion, code, conversion(code, random_bits(kSeed, kOffset + i)),
            read_code(std::string_view(result).substr(layout.output.byte_offset), out_bits, at));
    for (uint64_t byte = at * out_bits / 8; byte < bytes_for(at + 1, out_bits); ++byte) {
      rest[layout.output.byte_offset + byte] = kGuard;
    }
  }
  if (rest != guarded_buffer(out_bits) && tally.wrong++ == 0) {
    tally.first_wrong = "a byte outside the output changed";
  }
  if (wrong_before == 0 && tally.wrong > 0) {
    tally.first_wrong += fmt::format(", in the layout '{}'", layout.name);
  }
}

}  // namespace

Tally check_layouts(runtime::Kernel& kernel) {
  const Conversion conversion = conversion_of(kernel.spec());
  const std::vector<uint64_t> samples = sample_codes(conversion.from, conversion.to);
  Tally tally;
  for (const Layout& layout : layouts()) {
    if (layout.suits_packed_output || cast::output_bits(kernel.spec()) >= 8) {
      check_layout(kernel, layout, samples, tally);
    }
  }
  return tally;
}

// Each replay must see the input, seed and offset that are in memory by then.
Tally check_graph(runtime::Kernel& kernel) {
  constexpr int64_t kCount = 3001;
  const Conversion conversion = conversion_of(kernel.spec());
  const std::vector<uint64_t> samples = sample_codes(conversion.from, conversion.to);
  const int in_bits = cast::input_bits(kernel.spec());
  const int out_bits = cast::output_bits(kernel.spec());
  std::string result(bytes_for(kCount, out_bits), '\0');
  DeviceBuffer input(kernel.device(), bytes_for(kCount, in_bits));
  const DeviceBuffer output(kernel.device(), result);
  DeviceBuffer counters(kernel.device(), 2 * sizeof(uint64_t));
  const auto* seed = reinterpret_cast<const uint64_t*>(counters.data());

  Tally tally;
  const auto record = [&](void* stream) {
    launch_cast(
        kernel, input, output,
        {.shape = {kCount}, .seed = {0, seed}, .offset = {kOffset, seed + 1}, .stream = stream});
  };
  kernel.device().with_graph(record, [&](const std::function<void()>& replay) {
    for (uint64_t round = 1; round <= 2; ++round) {
      std::vector<uint64_t> codes(kCount);
      for (size_t i = 0; i < codes.size(); ++i) {
        codes[i] = samples[(i * 7919 + round) % samples.size()];
      }
      input.upload(pack_codes(codes, in_bits));
      counters.upload(pack_codes(std::array{kSeed + round, round * kCount}, 64));
      replay();
      output.download(result);
      for (size_t i = 0; i < codes.size(); ++i) {
        const uint32_t random = random_bits(kSeed + round, kOffset + round * kCount + i);
        compare(tally, conversion, codes[i], conversion(codes[i], random),
                read_code(result, out_bits, i));
      }
    }
  });
  return tally;
}

}  // namespace wavecast::verify
