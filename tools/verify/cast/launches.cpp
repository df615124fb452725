// Checks of the ways to launch a cast: strides, alignments and graphs.
#include <fmt/format.h>

#include <array>

#include "runtime/ops/cast.h"
#include "tools/verify/behind_api.h"
#include "tools/verify/cast/checks.h"
#include "tools/verify/codes.h"

namespace wavecast::verify {
namespace {

namespace cast = runtime::cast;

constexpr int64_t kRows = 7;
constexpr int64_t kColumns = 45;
// Room for every placement below, with untouched bytes on both sides.
constexpr int64_t kBufferElements = 1024;
constexpr int64_t kMargin = 64;
constexpr char kGuard = '\xA5';

// Where a tensor's elements lie in a buffer.
struct Placement {
  std::vector<int64_t> strides;  // empty for contiguous
  int64_t offset = 0;            // in elements
  int64_t byte_offset = 0;
};

struct CastLaunch {
  std::vector<int64_t> shape;
  Placement input;
  Placement output;
  wavecast_counter seed;
  wavecast_counter offset;
  void* stream = nullptr;
};

void launch_cast(const PreparedOp& op, const DeviceBuffer& input, const DeviceBuffer& output,
                 const CastLaunch& launch) {
  const auto placed = [&](const runtime::TensorParameter& parameter, const DeviceBuffer& buffer,
                          const Placement& placement) {
    wavecast_tensor tensor = op.tensor_for(parameter, launch.shape);
    tensor.data = buffer.data() + placement.byte_offset;
    tensor.strides = placement.strides.empty() ? nullptr : placement.strides.data();
    tensor.offset = placement.offset;
    return tensor;
  };
  op.launch(std::array{placed(op.signature.inputs[0], input, launch.input),
                       placed(op.signature.outputs[0], output, launch.output)},
            std::array{counter("seed", launch.seed.value, launch.seed.pointer),
                       counter("offset", launch.offset.value, launch.offset.pointer)},
            launch.stream);
}

struct CastLayout {
  const char* name;
  Placement input;
  Placement output;
  bool suits_packed_output = true;
};

std::vector<CastLayout> cast_layouts() {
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

uint64_t position_of(const Placement& placement, int64_t index) {
  return placement.offset + index / kColumns * placement.strides[0] +
         index % kColumns * placement.strides[1];
}

std::string guarded_buffer(int bits) {
  // NOLINTNEXTLINE(modernize-return-braced-init-list): braces would list two characters.
  return std::string(bytes_for(kBufferElements, bits) + 2 * kMargin, kGuard);
}

void check_layout(const PreparedOp& op, CastLayout layout, const std::vector<uint64_t>& samples,
                  Tally& tally) {
  const Conversion conversion = conversion_of(op.spec);
  const int in_bits = cast::input_bits(op.spec);
  const int out_bits = cast::output_bits(op.spec);
  layout.input.byte_offset += kMargin;
  layout.output.byte_offset += kMargin;

  std::vector<uint64_t> codes(kBufferElements);
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = samples[i * 7919 % samples.size()];
  const DeviceBuffer input(
      op.device, std::string(layout.input.byte_offset, kGuard) + pack_codes(codes, in_bits));
  std::string result = guarded_buffer(out_bits);
  const DeviceBuffer output(op.device, result);
  launch_cast(op, input, output,
              {.shape = {kRows, kColumns},
               .input = layout.input,
               .output = layout.output,
               .seed = {kSeed, nullptr},
               .offset = {kOffset, nullptr}});
  output.download(result);

  const uint64_t wrong_before = tally.wrong;
  std::string rest = result;  // in which the output's own bytes are turned back into guards
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    const uint64_t code = codes[position_of(layout.input, i)];
    const uint64_t at = position_of(layout.output, i);
    compare_cast(
        tally, conversion, code, conversion(code, random_bits(kSeed, kOffset + i)),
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

Tally check_cast_layouts(const PreparedOp& op) {
  const Conversion conversion = conversion_of(op.spec);
  const std::vector<uint64_t> samples = sample_codes(conversion.from, conversion.to);
  Tally tally;
  for (const CastLayout& layout : cast_layouts()) {
    if (layout.suits_packed_output || cast::output_bits(op.spec) >= 8) {
      check_layout(op, layout, samples, tally);
    }
  }
  return tally;
}

Tally check_cast_in_graph(const PreparedOp& op) {
  constexpr int64_t kCount = 3001;
  const Conversion conversion = conversion_of(op.spec);
  const std::vector<uint64_t> samples = sample_codes(conversion.from, conversion.to);
  const int in_bits = cast::input_bits(op.spec);
  const int out_bits = cast::output_bits(op.spec);
  std::string result(bytes_for(kCount, out_bits), '\0');
  DeviceBuffer input(op.device, bytes_for(kCount, in_bits));
  const DeviceBuffer output(op.device, result);
  DeviceBuffer counters(op.device, 2 * sizeof(uint64_t));
  const auto* seed = reinterpret_cast<const uint64_t*>(counters.data());

  Tally tally;
  const auto record = [&](void* stream) {
    launch_cast(
        op, input, output,
        {.shape = {kCount}, .seed = {0, seed}, .offset = {kOffset, seed + 1}, .stream = stream});
  };
  with_graph(op.device, record, [&](const std::function<void()>& replay) {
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
        compare_cast(tally, conversion, codes[i], conversion(codes[i], random),
                     read_code(result, out_bits, i));
      }
    }
  });
  return tally;
}

}  // namespace wavecast::verify
