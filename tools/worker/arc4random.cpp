// For a worker that has LLVM linked in. LLVM's archives may call arc4random, which came only with
// glibc 2.36, so without this definition the worker would not load on Ubuntu 22.04.
#include <cstdint>
#include <random>

extern "C" uint32_t arc4random() noexcept { return std::random_device()(); }
