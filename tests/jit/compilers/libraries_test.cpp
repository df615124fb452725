// Where vendors' libraries are looked for.
#include "jit/compilers/libraries.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "tests/support/processes.h"

namespace wavecast::test {
namespace {

// The order of docs/configuration.md.
TEST(LibrarySearch, TakesThePlacesThatTheEnvironmentNamesInOrder) {
  const TemporaryFolder folder;
  const std::filesystem::path& root = folder.path();
  for (const char* prefix : {"venv", "conda", "home/.local", "on-path"}) {
    std::filesystem::create_directories(root / prefix / "lib/python3.11");
  }
  const std::string nvrtc = "lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib";
  const std::vector<std::filesystem::path> expected{
      root / "toolkit/lib64",    root / "venv" / nvrtc,
      root / "conda" / nvrtc,    root / "home/.local" / nvrtc,
      root / "on-path" / nvrtc,  "/usr/local/cuda/lib64",
      root / "workers/cuda/lib", root / "loader",
      root / "conda/lib",        "/usr/lib"};
  // In a child, so that the variables do not reach other tests.
  EXPECT_TRUE(Child([&] {
                for (const auto& [name, value] :
                     {std::pair("CUDA_HOME", "toolkit"), std::pair("VIRTUAL_ENV", "venv"),
                      std::pair("CONDA_PREFIX", "conda"), std::pair("HOME", "home"),
                      std::pair("PATH", "on-path/bin"), std::pair("LD_LIBRARY_PATH", "loader")}) {
                  setenv(name, ("relative:" + (root / value).string()).c_str(), 1);
                }
                const auto folders = jit::library_folders(jit::Vendor::nvidia, root / "workers");
                auto next = folders.begin();
                for (const std::filesystem::path& path : expected) {
                  next = std::find(next, folders.end(), path);
                }
                return next != folders.end() && std::ranges::all_of(folders, [](const auto& path) {
                         return path.is_absolute();
                       });
              }).succeeds());
}

}  // namespace
}  // namespace wavecast::test
