#include "jit/compilers/libraries.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/file.h"
#include "base/fork.h"
#include "base/text.h"
#include "jit/elf/elf_file.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

Paths children_with_prefix(const fs::path& folder, std::string_view prefix) {
  Paths found;
  std::error_code error;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    if (it->path().filename().string().starts_with(prefix)) found.push_back(it->path());
  }
  std::ranges::sort(found);
  return found;
}

// A relative entry would make the working folder a source of code, so only absolute ones count.
Paths absolute_paths(const char* variable) {
  Paths paths;
  for (const std::string& entry : split(environment(variable), ":")) {
    if (entry.starts_with('/')) paths.emplace_back(entry);
  }
  return paths;
}

Paths python_package_folders(const fs::path& worker_dir) {
  Paths prefixes = absolute_paths("VIRTUAL_ENV");
  for (const fs::path& prefix : absolute_paths("CONDA_PREFIX")) prefixes.push_back(prefix);
  for (const fs::path& home : absolute_paths("HOME")) prefixes.push_back(home / ".local");
  for (const fs::path& bin : absolute_paths("PATH")) {
    if (bin.filename() == "bin") prefixes.push_back(bin.parent_path());
  }
  Paths folders;
  // The site-packages that holds wavecast's own wheel, whose environment need not be activated.
  const fs::path ours = worker_dir.parent_path().parent_path().parent_path();
  if (ours.filename() == "site-packages" || ours.filename() == "dist-packages") {
    folders.push_back(ours);
  }
  for (const fs::path& prefix : prefixes) {
    for (const fs::path& python : children_with_prefix(prefix / "lib", "python3")) {
      folders.push_back(python / "site-packages");
      folders.push_back(python / "dist-packages");
    }
  }
  return folders;
}

// Where the dynamic loader would look, and conda's libraries.
Paths system_folders() {
  Paths folders = absolute_paths("LD_LIBRARY_PATH");
  for (const fs::path& prefix : absolute_paths("CONDA_PREFIX")) folders.push_back(prefix / "lib");
  for (const fs::path& list : children_with_prefix("/etc/ld.so.conf.d", "")) {
    std::ifstream file(list);
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with('/')) folders.emplace_back(trim(line));
    }
  }
  folders.insert(folders.end(), {"/usr/lib64", "/usr/lib"});
  return folders;
}

Paths loaded_libraries(std::string_view stem) {
  Paths loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* paths) {
        static_cast<Paths*>(paths)->emplace_back(info->dlpi_name);
        return 0;
      },
      &loaded);
  std::erase_if(loaded,
                [&](const fs::path& path) { return !path.filename().string().starts_with(stem); });
  return loaded;
}

// The libraries that wavecast loaded itself. Loading is process-wide, so this list is too.
struct LibrariesLoadedByUs {
  ForkSafe<> mutex;
  std::set<fs::path> paths;
};

LibrariesLoadedByUs& loaded_by_us() { return never_destroyed<LibrariesLoadedByUs>(); }

}  // namespace

fs::path loaded_library(std::string_view stem) {
  const Paths loaded = loaded_libraries(stem);
  return loaded.empty() ? fs::path() : loaded.front();
}

fs::path hosts_hip_runtime() {
  const Paths loaded = loaded_libraries("libamdhip64");
  const std::scoped_lock lock(loaded_by_us().mutex);
  for (const fs::path& path : loaded) {
    if (!loaded_by_us().paths.contains(path)) return path;
  }
  return {};
}

void note_loaded_by_us(const fs::path& path) {
  const std::scoped_lock lock(loaded_by_us().mutex);
  loaded_by_us().paths.insert(path);
}

fs::path library_in(const fs::path& folder, std::string_view stem) {
  // Trying each name is much faster than listing a system folder.
  constexpr int kNewestMajor = 20;
  std::error_code error;
  if (!fs::is_directory(folder, error)) return {};
  for (int major = kNewestMajor; major >= 0; --major) {
    fs::path path = folder / (major == 0 ? std::string(stem) : fmt::format("{}.{}", stem, major));
    if (fs::is_regular_file(path, error)) return path;
  }
  return {};
}

Paths library_folders(Vendor vendor, const fs::path& worker_dir) {
  const bool amd = vendor == Vendor::amd;
  Paths folders;
  const auto add_root = [&](const fs::path& root) {
    folders.push_back(root / "lib");
    folders.push_back(root / "lib64");
  };
  if (const fs::path loaded = amd ? hosts_hip_runtime() : loaded_library("libnvrtc.so");
      !loaded.empty()) {
    folders.push_back(loaded.parent_path());
  }
  for (const fs::path& root : absolute_paths(amd ? "ROCM_PATH" : "CUDA_PATH")) add_root(root);
  for (const fs::path& root : amd ? Paths{} : absolute_paths("CUDA_HOME")) add_root(root);
  for (const fs::path& packages : python_package_folders(worker_dir)) {
    folders.push_back(packages / (amd ? "_rocm_sdk_core/lib" : "nvidia/cu13/lib"));
    folders.push_back(packages / (amd ? "torch/lib" : "nvidia/cuda_nvrtc/lib"));
  }
  add_root(amd ? "/opt/rocm" : "/usr/local/cuda");
  add_root(worker_dir / (amd ? "rocm" : "cuda"));
  for (const fs::path& folder : system_folders()) folders.push_back(folder);
  return folders;
}

std::string library_identity(const fs::path& path) {
  const MappedFile file(path);
  const std::string_view build_id = ElfFile(file.bytes()).note("GNU", NT_GNU_BUILD_ID);
  if (!build_id.empty()) return std::string(build_id);
  return fmt::format("{} {}", fs::canonical(path).filename().string(), file.bytes().size());
}

fs::path default_worker_dir() {
  Dl_info info{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&default_worker_dir), &info, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  // The main program's entry has no name.
  const bool in_library = module != nullptr && *module->l_name != '\0';
  std::error_code error;
  const fs::path self = fs::canonical(in_library ? module->l_name : "/proc/self/exe", error);
  fs::path prefix = self.parent_path().parent_path();
  // As in lib/x86_64-linux-gnu.
  if (prefix.filename() == "lib" && !fs::exists(prefix / "libexec/wavecast", error)) {
    prefix = prefix.parent_path();
  }
  return prefix / "libexec/wavecast";
}

}  // namespace wavecast::jit
