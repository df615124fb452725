// What the benchmarks share.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <random>
#include <string>
#include <vector>

#include "runtime/context.h"
#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::bench {

inline runtime::Context& context() {
  static runtime::Context instance({.cpu_threads = 1});
  return instance;
}

inline std::string normal_values(Dtype dtype, int bits, int64_t count) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::normal_distribution<float> normal(0, 2);
  std::vector<uint64_t> codes(4096);
  for (uint64_t& code : codes) {
    code = verify::round_to(dtype, normal(random), Round::nearest_even, true);
  }
  std::string bytes(verify::bytes_for(count, bits), '\0');
  for (int64_t i = 0; i < count; ++i) {
    verify::write_code(bytes, bits, i, codes[random() % codes.size()]);
  }
  return bytes;
}

template <class Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  benchmark::ClobberMemory();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Ours, class Peer>
void time_in_turn(benchmark::State& state, int64_t count, const char* peer_name, Ours run_ours,
                  Peer run_peer) {
  run_ours();
  double ours = 0;
  double peers = 0;
  while (state.KeepRunning()) {
    ours += seconds(run_ours);
    peers += seconds(run_peer);
  }
  const double billions = static_cast<double>(count * state.iterations()) / 1e9;
  state.counters["G/s"] = billions / ours;
  state.counters["peer G/s"] = billions / peers;
  state.counters["ratio"] = peers / ours;
  state.SetLabel(peer_name);
}

void add_row_ops();
void add_cache();

}  // namespace wavecast::bench
