// Finding vendors' shared libraries without loading them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast::jit {

enum class Vendor : uint8_t { amd, nvidia };

// The file of a library that the process has loaded, whose name starts with `stem`, or empty.
std::filesystem::path loaded_library(std::string_view stem);

// The HIP runtime that the host program has loaded, or empty. One that we loaded only to look for
// a GPU does not count, or that search would change which compiler is found.
std::filesystem::path hosts_hip_runtime();
void note_loaded_by_us(const std::filesystem::path& path);

// The newest file in `folder` named `stem` or `stem`.N, or empty.
std::filesystem::path library_in(const std::filesystem::path& folder, std::string_view stem);

// Where the vendor's libraries may be, the best place first. docs/configuration.md has the order.
std::vector<std::filesystem::path> library_folders(Vendor vendor,
                                                   const std::filesystem::path& worker_dir);

// Tells builds of a library apart, wherever they lie: the GNU build id, or else the name and size.
std::string library_identity(const std::filesystem::path& path);

// libexec/wavecast, in the installation of the library or program that holds this code.
std::filesystem::path default_worker_dir();

}  // namespace wavecast::jit
