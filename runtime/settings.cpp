#include "runtime/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "jit/compilers/libraries.h"
#include "runtime/cache_settings.h"
#include "runtime/device/cpus.h"

namespace wavecast::runtime {
namespace {

constexpr int kMaxThreads = 4096;

bool is_switched_on(const char* variable) {
  const std::string value = environment(variable);
  return !value.empty() && parse_boolean(variable, value);
}

int thread_count(int32_t option, std::string_view name) {
  if (option < 0 || option > kMaxThreads) {
    reject("{} is {}, but the range is 0 to {}", name, option, kMaxThreads);
  }
  return option == 0 ? available_cpus() : option;
}

CpuThreads cpu_threads_of(const wavecast_context_options& options) {
  CpuThreads threads{.count = thread_count(options.cpu_threads, "cpu_threads"),
                     .is_count_chosen = options.cpu_threads != 0,
                     .parallel_for = options.parallel_for,
                     .user_data = options.parallel_for_user_data};
  if (threads.is_count_chosen) return threads;
  const std::string own(trim(environment("WAVECAST_CPU_THREADS")));
  const int chosen = own.empty() ? 0 : parse_integer<int>(own).value_or(-1);
  if (chosen < 0 || chosen > kMaxThreads) {
    reject("WAVECAST_CPU_THREADS is '{}', but has to be a whole number up to {}", own, kMaxThreads);
  }
  // OpenMP's variable lists a count for each level of nesting. It is not wavecast's to refuse.
  const std::string levels = environment("OMP_NUM_THREADS");
  const int openmp = parse_integer<int>(trim(levels.substr(0, levels.find(',')))).value_or(0);
  if (openmp > 0) threads.count = std::min(threads.count, openmp);
  if (chosen > 0) threads.count = chosen;
  threads.is_count_chosen = chosen > 0;
  return threads;
}

int log_level(const wavecast_context_options& options) {
  if (options.log_level < 0 || options.log_level > WAVECAST_LOG_OFF) {
    reject("{} is no log level", options.log_level);
  }
  if (options.log_level != 0) return static_cast<int>(options.log_level);
  const std::string name = lowercase(trim(environment("WAVECAST_LOG")));
  if (name.empty()) return options.log_sink != nullptr ? WAVECAST_LOG_WARNING : WAVECAST_LOG_OFF;
  if (name == "debug" || name == "trace") return WAVECAST_LOG_DEBUG;
  if (name == "info") return WAVECAST_LOG_INFO;
  if (name == "warning" || name == "warn") return WAVECAST_LOG_WARNING;
  if (name == "error") return WAVECAST_LOG_ERROR;
  if (name == "off") return WAVECAST_LOG_OFF;
  reject("WAVECAST_LOG is '{}': choose debug, info, warning, error or off", name);
}

}  // namespace

ContextSettings ContextSettings::resolve(const wavecast_context_options& options) {
  ContextSettings settings;
  jit::ToolchainSettings& toolchain = settings.builder.toolchain;
  toolchain.only = jit::parse_compiler(options.compiler != nullptr ? options.compiler : "auto");
  toolchain.workers.jobs = thread_count(options.compile_jobs, "compile_jobs");
  toolchain.workers.timeout = seconds_setting(options.compile_timeout, "WAVECAST_COMPILE_TIMEOUT",
                                              toolchain.workers.timeout);
  if (toolchain.workers.timeout.count() == 0) reject("WAVECAST_COMPILE_TIMEOUT has to be above 0");
  toolchain.paths = {.hiprtc = path_setting(options.hiprtc, "WAVECAST_HIPRTC"),
                     .nvrtc = path_setting(options.nvrtc, "WAVECAST_NVRTC"),
                     .worker_dir = path_setting(options.worker_dir, "WAVECAST_WORKER_DIR")};
  if (toolchain.paths.worker_dir.empty()) toolchain.paths.worker_dir = jit::default_worker_dir();

  settings.builder.cache = resolve_cache_settings(options);
  toolchain.fallback_scratch = settings.builder.cache.folder;
  settings.record = path_setting(options.record, "WAVECAST_RECORD");
  settings.builder.no_compile = options.no_compile != 0 || is_switched_on("WAVECAST_NO_COMPILE");
  settings.find_races = is_switched_on("WAVECAST_FIND_RACES");

  settings.hip_runtime = path_setting(options.hip_runtime, "WAVECAST_HIP_RUNTIME");
  settings.cuda_driver = path_setting(options.cuda_driver, "WAVECAST_CUDA_DRIVER");
  settings.warp_size = options.warp_size;
  settings.cpu = jit::Target::parse(
      fmt::format("cpu:{}", options.cpu_isa != nullptr ? options.cpu_isa : ""), options.warp_size);
  settings.cpu_threads = cpu_threads_of(options);
  if ((options.allocate == nullptr) != (options.release == nullptr)) {
    reject("an allocator needs both allocate and release");
  }
  settings.allocator = {options.allocate, options.release, options.allocator_user_data};
  settings.log = Log(log_level(options), options.log_sink, options.log_user_data);
  return settings;
}

}  // namespace wavecast::runtime
