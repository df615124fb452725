// The calls that hipRTC and NVRTC have in common. They differ in their names' prefix.
#pragma once

#include <string>
#include <vector>

#include "jit/protocol.h"
#include "jit/shared_library.h"

namespace wavecast::worker {

class Rtc {
 public:
  Rtc(const std::string& library, std::string prefix)
      : library_(library), prefix_(std::move(prefix)) {}

  // `product` is the word in the names of its getters: "Code", "CUBIN" or "PTX".
  [[nodiscard]] jit::Reply compile(const jit::Request& request, const std::string& product) const;

  // Makes and drops a program, which makes hipRTC load its compiler.
  void initialise() const;

  [[nodiscard]] const jit::SharedLibrary& library() const { return library_; }

 private:
  class Program;

  template <class Function>
  [[nodiscard]] Function* function(const std::string& name) const {
    return library_.get<Function>(prefix_ + name);
  }

  jit::SharedLibrary library_;
  std::string prefix_;
};

}  // namespace wavecast::worker
