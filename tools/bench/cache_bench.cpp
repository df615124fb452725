// Times a hit in the disk cache, and a plain read of the same file for comparison.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "runtime/context.h"

namespace wavecast::bench {
namespace {

namespace fs = std::filesystem;

constexpr int kKernels = 100;

template <class Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return Seconds(std::chrono::steady_clock::now() - start).count();
}

std::string bare_read(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  fstat(file, &status);
  std::string bytes(status.st_size, '\0');
  std::ignore = read(file, bytes.data(), bytes.size());
  close(file);
  return bytes;
}

// A cache of `entries` entries, of which kKernels are looked up and the rest are filler. Those
// kernels are copies of one binary, stored under sources that differ by a comment.
class FilledCache {
 public:
  explicit FilledCache(int64_t entries) : builder_(settings(), Log()) {
    const runtime::Spec spec =
        runtime::parse_spec({"cast", "from=bf16", "to=fp8"}, destination_.target);
    const jit::Program program = spec.op().program(spec, 0, destination_.target);
    cache::DiskCache& disk = builder_.tiers().own();
    cache::Entry entry = disk.folders()[0].load(builder_.build(program, destination_).key).entry;
    for (int i = 0; i < kKernels; ++i) {
      jit::Program& copy = programs_.emplace_back(program);
      copy.body += "// " + std::to_string(i);
      entry.key = jit::CacheKeys(copy, destination_.target).of_version(jit::kAmdCodeObjectVersion);
      disk.store(entry);
      paths_.push_back(disk.folders()[0].path_of(entry.key));
    }
    for (int64_t i = kKernels; i < entries; ++i) {
      disk.store({.key = Digest::of(std::to_string(i))});
    }
    sync();
  }
  FilledCache(const FilledCache&) = delete;
  FilledCache& operator=(const FilledCache&) = delete;
  ~FilledCache() { fs::remove_all(folder_); }

  void hit_all() {
    for (const jit::Program& program : programs_) {
      benchmark::DoNotOptimize(builder_.build(program, device_));
    }
  }

  void read_all() const {
    for (const fs::path& path : paths_) benchmark::DoNotOptimize(bare_read(path));
  }

  [[nodiscard]] bool had_no_miss() { return builder_.counters().compiles == 1; }

 private:
  jit::BuilderSettings settings() {
    if (mkdtemp(folder_.data()) == nullptr) throw_errno("cannot create", folder_);
    jit::BuilderSettings settings = runtime::ContextSettings::resolve({}).builder;
    settings.cache = {.folder = folder_};
    return settings;
  }

  std::string folder_ = fs::temp_directory_path() / "wavecast-bench-XXXXXX";
  jit::Destination destination_{.target = jit::Target::parse("gfx942")};
  jit::Destination device_{.target = jit::Target::parse("gfx942:sramecc+:xnack-"),
                           .is_device = true};
  jit::Builder builder_;
  std::vector<jit::Program> programs_;
  std::vector<fs::path> paths_;
};

void disk_hit(benchmark::State& state) {
  static std::map<int64_t, FilledCache> caches;
  FilledCache& cache = caches.try_emplace(state.range(), state.range()).first->second;
  double hits = 0;
  double reads = 0;
  while (state.KeepRunning()) {
    hits += seconds([&] { cache.hit_all(); });
    reads += seconds([&] { cache.read_all(); });
  }
  if (!cache.had_no_miss()) state.SkipWithError("there was a miss");
  const double microseconds_each = 1e6 / static_cast<double>(kKernels * state.iterations());
  state.counters["hit us"] = hits * microseconds_each;
  state.counters["read us"] = reads * microseconds_each;
}

BENCHMARK(disk_hit)->Arg(100)->Arg(100'000);  // NOLINT(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace wavecast::bench
