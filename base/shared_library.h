#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace wavecast {

// A vendor's library, opened with dlopen. It is never unloaded, since such libraries leave threads
// and exit handlers behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path, int flags = RTLD_LOCAL)
      : path_(path), handle_(dlopen(path.c_str(), RTLD_LAZY | flags)) {
    if (handle_ == nullptr) fail(WAVECAST_UNAVAILABLE, "{}", dlerror());
  }

  template <class Function>
  void bind(Function*& pointer, const std::string& symbol) const {
    pointer = reinterpret_cast<Function*>(dlsym(handle_, symbol.c_str()));
    if (pointer == nullptr) fail(WAVECAST_UNAVAILABLE, "'{}' has no {}", path_, symbol);
  }

  template <class Function>
  [[nodiscard]] Function* get(const std::string& symbol) const {
    Function* pointer = nullptr;
    bind(pointer, symbol);
    return pointer;
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  void* handle_;
};

}  // namespace wavecast
