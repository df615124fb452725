// The calls that hipRTC and NVRTC have in common. They differ in their names' prefix.
#pragma once

#include <string>
#include <vector>

#include "base/shared_library.h"
#include "jit/workers/protocol.h"

namespace wavecast::worker {

class Rtc {
 public:
  Rtc(const std::string& library, std::string prefix)
      : library_(library), prefix_(std::move(prefix)) {}

  // `product` picks the output by the word in its getter's name, as in nvrtcGetCUBIN: "Code",
  // "CUBIN" or "PTX".
  [[nodiscard]] jit::WorkerReply compile(const jit::WorkerRequest& request,
                                         const std::string& product) const;

  // Makes and drops a program, which makes hipRTC load its compiler.
  void initialise() const;

  [[nodiscard]] const SharedLibrary& library() const { return library_; }

 private:
  class ProgramHandle;

  template <class Function>
  [[nodiscard]] Function* function(const std::string& name) const {
    return library_.get<Function>(prefix_ + name);
  }

  SharedLibrary library_;
  std::string prefix_;
};

}  // namespace wavecast::worker
