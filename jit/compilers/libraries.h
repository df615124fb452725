// Finding vendors' shared libraries without loading them. A cache hit needs the compiler's
// identity, but the dynamic loader will say where a library is only by loading it, which would put
// a second LLVM in the host process. Nor does the loader know pip's folders. So the search is our
// own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast::jit {

enum class Vendor : uint8_t { amd, nvidia };

// The path of the loaded library whose file name starts with `stem`, or empty.
std::filesystem::path loaded_library(std::string_view stem);

// The HIP runtime that the host program has loaded, or empty. A runtime that wavecast loaded
// itself, and passed to note_loaded_by_us, does not count: otherwise looking for a GPU would change
// which compiler is found.
std::filesystem::path hosts_hip_runtime();
void note_loaded_by_us(const std::filesystem::path& path);

// The newest file in `folder` named `stem` or `stem`.N, or empty.
std::filesystem::path library_in(const std::filesystem::path& folder, std::string_view stem);

// Where the vendor's libraries may be, the best place first. docs/configuration.md has the order.
std::vector<std::filesystem::path> library_folders(Vendor vendor,
                                                   const std::filesystem::path& worker_dir);

// Tells builds of a library apart, wherever they are installed: the GNU build id, or else the name
// and size.
std::string library_identity(const std::filesystem::path& path);

// libexec/wavecast, in the installation of the library or program that holds this code.
std::filesystem::path default_worker_dir();

}  // namespace wavecast::jit
