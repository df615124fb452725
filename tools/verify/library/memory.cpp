// Contended atomics, cache hints, and the launch itself: grids, arguments and shared memory.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/verify/library/check_kernel.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

// Six adjacent cells each take one kind of atomic, and a seventh must stay untouched. values[i] is
// the number i, and `olds` gets what each atomic returned.
constexpr const char* kAtomics = R"(
#include "wavecast/atomic.h"
using namespace wavecast;
using V = If<LANES == 2, Pair<T>, T>;

WAVECAST_GLOBAL void check(V* global_cells, const V* values, V* olds, int in_shared) {
  WAVECAST_SHARED V shared_cells[7];
  const u32 t = thread_in_block();
  const u32 i = block_index().x * threads_per_block() + t;
  const auto contend = [&](V* cells) {
    olds[6 * i] = atomic_add(cells, values[1]);
    olds[6 * i + 1] = atomic_sub(cells + 1, values[1]);
    olds[6 * i + 2] = atomic_min(cells + 2, values[i]);
    olds[6 * i + 3] = atomic_max(cells + 3, values[i]);
    olds[6 * i + 4] = atomic_exchange(cells + 4, values[i]);
    V expected = values[0];
    for (int tries = 0; tries < 256; ++tries) {
      const V found = atomic_cas(cells + 5, expected, expected + values[1]);
      if (found == expected) break;
      expected = found;
    }
    olds[6 * i + 5] = expected;
  };
  if (!in_shared) return contend(global_cells);
  if (t < 7) shared_cells[t] = global_cells[t];
  sync_block();
  contend(shared_cells);
  sync_block();
  if (t < 7) global_cells[t] = shared_cells[t];
})";

constexpr const char* kHints = R"(
#include "wavecast/cache_hints.h"
#include "wavecast/packs.h"
using namespace wavecast;

template <class V>
WAVECAST_DEVICE void copy(const u8* in, u8* out) {
  const u32 t = thread_in_block();
  const V* from = reinterpret_cast<const V*>(in + 48 * t);
  V* to = reinterpret_cast<V*>(out + 48 * t);
  for (u32 i = 0; i < 48 / sizeof(V); i += 3) {
    store<StoreHint::write_back>(to + i, load<LoadHint::all_levels>(from + i));
    store<StoreHint::write_through>(to + i + 1, load<LoadHint::last_level>(from + i + 1));
    store<StoreHint::streaming>(to + i + 2, load<LoadHint::last_level>(from + i + 2));
  }
}

WAVECAST_GLOBAL void check(const u8* in, u8* out) {
  const u32 size = 48 * threads_per_block();
  copy<e4m3fn>(in, out);
  copy<f16>(in, out + size);
  copy<bf16x2>(in, out + 2 * size);
  copy<Pair<double>>(in, out + 3 * size);
  for (u32 at = 48 * thread_in_block(); at < 48 * thread_in_block() + 48; at += 16) {
    Vec<bf16, 8>::load(in + at).store(out + 4 * size + at);
  }
})";

// Each thread computes a number from its position, and each block writes its numbers in reverse,
// through dynamic shared memory. `filler` comes first so that the struct argument needs padding.
constexpr const char* kGrid = R"(
#include "wavecast/threads.h"
using namespace wavecast;

struct Line {
  u16 slope;
  u64 start;
};

WAVECAST_GLOBAL void check(u32 filler, Line line, u64* out) {
  u64* numbers = dynamic_shared<u64>();
  const Dim3 block = block_index();
  const Dim3 grid = grid_size();
  const u32 first = (block.x + grid.x * (block.y + grid.y * block.z)) * threads_per_block();
  const u32 t = thread_in_block();
  numbers[t] = line.start + line.slope * (first + t) + filler * lane_id() + grid.z;
  sync_block();
  out[first + t] = numbers[threads_per_block() - 1 - t];
})";

// Fewer than 256 threads, so that every count is exact in bf16.
constexpr int kContenders = 3 * 77;
constexpr int kUntouched = -3;

// The threads may arrive in any order, but the values that a cell's atomics returned (`seen`) and
// the cell's final value (`last`) must be those of some serial order.
void check_histories(const std::array<std::vector<int>, 6>& seen, const std::array<int, 7>& last,
                     Tally& tally) {
  const auto are_consecutive = [](std::vector<int> values, int final_value, int lowest) {
    values.push_back(final_value);
    std::ranges::sort(values);
    std::vector<int> expected(values.size());
    std::iota(expected.begin(), expected.end(), lowest);
    return values == expected;
  };
  const std::array<std::pair<const char*, bool>, 7> rules{{
      {"atomic_add lost or repeated an update",
       are_consecutive(seen[0], last[0], 0) && last[0] == kContenders},
      {"atomic_sub lost or repeated an update",
       are_consecutive(seen[1], last[1], 0) && last[1] == 0},
      {"atomic_min is wrong", last[2] == 0 && std::ranges::max(seen[2]) == kContenders},
      {"atomic_max is wrong", last[3] == kContenders - 1 && std::ranges::count(seen[3], -1) == 1},
      {"atomic_exchange lost a value", are_consecutive(seen[4], last[4], -1)},
      {"atomic_cas succeeded twice on one value",
       are_consecutive(seen[5], last[5], 0) && last[5] == kContenders},
      {"a neighbour changed", last[6] == kUntouched},
  }};
  for (const auto& rule : rules) tally.count(rule.second, [&] { return rule.first; });
}

Tally check_atomics(const CheckKernel& kernel, Dtype dtype, size_t lanes) {
  const int bits = runtime::format_of(dtype).bits;
  const auto codes_of = [&](const std::vector<int>& numbers) {
    std::vector<uint64_t> codes;
    for (const int number : numbers) {
      codes.insert(codes.end(), lanes, round_to(dtype, number, Round::nearest_even, false));
    }
    return codes;
  };
  std::vector<int> offers(kContenders);
  std::iota(offers.begin(), offers.end(), 0);
  const DeviceCodes values(kernel.device, bits, codes_of(offers));
  Tally tally;
  for (const int in_shared : {0, 1}) {
    const DeviceCodes cells(kernel.device, bits,
                            codes_of({0, kContenders, kContenders, -1, -1, 0, kUntouched, 0}));
    const DeviceCodes olds(kernel.device, bits, lanes * 6 * kContenders);
    kernel.function.launch(in_shared != 0 ? Grid{1, kContenders} : Grid{3, kContenders / 3},
                           cells.data(), values.data(), olds.data(), in_shared);
    const std::vector<uint64_t> old_codes = olds.read();
    const std::vector<uint64_t> last_codes = cells.read();
    const auto number = [&](uint64_t code) {
      return static_cast<int>(std::fmin(std::fmax(value_of(dtype, code), -999), 999));
    };
    for (size_t lane = 0; lane < lanes; ++lane) {
      std::array<std::vector<int>, 6> seen;
      std::array<int, 7> last{};
      for (size_t i = lane; i < old_codes.size(); i += lanes) {
        seen.at(i / lanes % 6).push_back(number(old_codes[i]));
      }
      for (size_t cell = 0; cell < last.size(); ++cell) {
        last.at(cell) = number(last_codes[cell * lanes + lane]);
      }
      check_histories(seen, last, tally);
    }
  }
  return tally;
}

Tally check_hints(const CheckKernel& kernel) {
  constexpr size_t kThreads = 40;
  std::vector<uint64_t> bytes(48 * kThreads);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = i % 251 + 1;
  const DeviceCodes in(kernel.device, 8, bytes);
  const DeviceCodes out(kernel.device, 8, bytes.size() * 5);
  kernel.function.launch({1, kThreads}, in.data(), out.data());
  const std::vector<uint64_t> copies = out.read();
  Tally tally;
  for (size_t i = 0; i < copies.size(); ++i) {
    tally.count(copies[i] == bytes[i % bytes.size()], [&] {
      return fmt::format("byte {} of copy {} is wrong", i % bytes.size(), i / bytes.size());
    });
  }
  return tally;
}

Tally check_grid(const CheckKernel& kernel, const std::array<uint32_t, 3>& block) {
  const struct {
    uint16_t slope = 3;
    uint64_t start = uint64_t{1} << 40;
  } line;
  constexpr uint32_t kFiller = 100'000;
  const size_t threads = block[0] * block[1] * block[2];
  const DeviceCodes out(kernel.device, 64, threads * 2 * 3 * 4);
  kernel.function.launch(
      {.blocks = {2, 3, 4}, .threads = {block[0], block[1], block[2]}, .shared_bytes = threads * 8},
      kFiller, line, out.data());
  const std::vector<uint64_t> results = out.read();
  Tally tally;
  for (size_t i = 0; i < results.size(); ++i) {
    const size_t mirror = threads - 1 - i % threads;
    const uint64_t expected = line.start + line.slope * (i - i % threads + mirror) +
                              kFiller * (mirror % kernel.warp_size()) + 4;
    tally.count(results[i] == expected,
                [&] { return fmt::format("thread {} got {}, not {}", i, results[i], expected); });
  }
  return tally;
}

}  // namespace

std::vector<Check> memory_checks() {
  std::vector<Check> checks{
      kernel_check("hints", kHints, "", "loads and stores of 1 to 16 bytes", check_hints),
      kernel_check("grid", kGrid, "", "a 3-D grid, a struct and dynamic shared memory",
                   [](const CheckKernel& kernel) { return check_grid(kernel, {105, 1, 1}); }),
      kernel_check("grid", kGrid, "", "3-D blocks",
                   [](const CheckKernel& kernel) { return check_grid(kernel, {7, 5, 3}); })};
  for (const auto& element : {std::pair{Dtype::f16, 1},
                              {Dtype::f16, 2},
                              {Dtype::bf16, 1},
                              {Dtype::bf16, 2},
                              {Dtype::f32, 1},
                              {Dtype::i32, 1},
                              {Dtype::f64, 1}}) {
    checks.push_back(kernel_check(
        "atomics", kAtomics,
        fmt::format("T={} LANES={}", runtime::name_of(element.first), element.second),
        "contended, in global and shared memory", [element](const CheckKernel& kernel) {
          return check_atomics(kernel, element.first, element.second);
        }));
  }
  return checks;
}

}  // namespace wavecast::verify
