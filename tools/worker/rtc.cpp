#include "tools/worker/rtc.h"

#include <algorithm>

namespace wavecast::worker {
namespace {

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  std::ranges::transform(strings, pointers.begin(), &std::string::c_str);
  return pointers;
}

}  // namespace

class Rtc::ProgramHandle {
 public:
  ProgramHandle(const Rtc& rtc, const jit::WorkerRequest& request)
      : rtc_(rtc), destroy_(rtc.function<int(void**)>("DestroyProgram")) {
    using Create = int(void**, const char*, const char*, int, const char**, const char**);
    auto texts = c_strings(request.header_texts);
    auto names = c_strings(request.header_names);
    check(rtc.function<Create>("CreateProgram")(&handle_, request.source.c_str(), "kernel.cu",
                                                static_cast<int>(names.size()), texts.data(),
                                                names.data()));
  }
  ProgramHandle(const ProgramHandle&) = delete;
  ProgramHandle& operator=(const ProgramHandle&) = delete;
  ~ProgramHandle() { destroy_(&handle_); }

  int compile(const std::vector<std::string>& flags) {
    auto options = c_strings(flags);
    return rtc_.function<int(void*, int, const char**)>("CompileProgram")(
        handle_, static_cast<int>(options.size()), options.data());
  }

  [[nodiscard]] std::string get(const std::string& product) const {
    size_t size = 0;
    check(rtc_.function<int(void*, size_t*)>("Get" + product + "Size")(handle_, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(rtc_.function<int(void*, char*)>("Get" + product)(handle_, bytes.data()));
    return bytes;
  }

  // Whether a text's size counts a final zero depends on the version.
  [[nodiscard]] std::string get_text(const std::string& product) const {
    const std::string text = get(product);
    return text.substr(0, text.find('\0'));
  }

  [[nodiscard]] const char* describe(int result) const {
    return rtc_.function<const char*(int)>("GetErrorString")(result);
  }

 private:
  void check(int result) const {
    if (result != 0) fail(WAVECAST_COMPILE_FAILED, "{}", describe(result));
  }

  const Rtc& rtc_;
  int (*destroy_)(void**);
  void* handle_ = nullptr;
};

jit::WorkerReply Rtc::compile(const jit::WorkerRequest& request, const std::string& product) const {
  ProgramHandle program(*this, request);
  if (const int result = program.compile(request.flags); result != 0) {
    const std::string log = program.get_text("ProgramLog");
    return {.status = jit::WorkerStatus::failed,
            .log = log.empty() ? program.describe(result) : log};
  }
  return {.output = product == "PTX" ? program.get_text(product) : program.get(product)};
}

void Rtc::initialise() const { const ProgramHandle program(*this, {.source = ";"}); }

}  // namespace wavecast::worker
