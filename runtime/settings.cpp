#include "runtime/settings.h"

#include "jit/error.h"
#include "jit/libraries.h"
#include "jit/text.h"
#include "runtime/thread_pool.h"

namespace wavecast::runtime {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxThreads = 4096;

// Absolute, since the program may change folder later, and a worker runs in another one.
fs::path path_setting(const char* option, const char* variable) {
  const std::string value = option != nullptr && *option != '\0' ? option : environment(variable);
  return value.empty() ? fs::path() : fs::absolute(value);
}

fs::path default_cache_dir() {
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "wavecast";
  }
  if (const fs::path home = environment("HOME"); home.is_absolute()) {
    return home / ".cache/wavecast";
  }
  return {};
}

int thread_count(int32_t option, std::string_view name) {
  if (option < 0 || option > kMaxThreads) {
    reject("{} is {}, but the range is 0 to {}", name, option, kMaxThreads);
  }
  return option == 0 ? available_cpus() : option;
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

Settings Settings::resolve(const wavecast_context_options& options) {
  Settings settings;
  jit::ToolchainSettings& toolchain = settings.builder.toolchain;
  toolchain.only = jit::parse_compiler(options.compiler != nullptr ? options.compiler : "auto");
  toolchain.jobs = thread_count(options.compile_jobs, "compile_jobs");
  toolchain.paths = {.hiprtc = path_setting(options.hiprtc, "WAVECAST_HIPRTC"),
                     .nvrtc = path_setting(options.nvrtc, "WAVECAST_NVRTC"),
                     .worker_dir = path_setting(options.worker_dir, "WAVECAST_WORKER_DIR")};
  if (toolchain.paths.worker_dir.empty()) toolchain.paths.worker_dir = jit::default_worker_dir();

  settings.builder.cache_dir = path_setting(options.cache_dir, "WAVECAST_CACHE_DIR");
  if (settings.builder.cache_dir.empty()) settings.builder.cache_dir = default_cache_dir();
  const std::string no_compile = environment("WAVECAST_NO_COMPILE");
  settings.builder.no_compile =
      options.no_compile != 0 ||
      (!no_compile.empty() && parse_boolean("WAVECAST_NO_COMPILE", no_compile));

  settings.hip_runtime = path_setting(options.hip_runtime, "WAVECAST_HIP_RUNTIME");
  settings.cuda_driver = path_setting(options.cuda_driver, "WAVECAST_CUDA_DRIVER");
  settings.warp_size = options.warp_size;
  settings.cpu = jit::Target::parse(
      fmt::format("cpu:{}", options.cpu_isa != nullptr ? options.cpu_isa : ""), options.warp_size);
  settings.cpu_threads = thread_count(options.cpu_threads, "cpu_threads");
  settings.log = jit::Log(log_level(options), options.log_sink, options.log_user_data);
  return settings;
}

}  // namespace wavecast::runtime
