// The worker that holds Clang, LLVM and LLD.
#include <fmt/format.h>
#include <llvm-c/Disassembler.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/TargetParser.h>

// Up to LLVM 19, llvm-config.h says which back ends there are.
#if __has_include(<llvm/Config/Targets.h>)
#include <llvm/Config/Targets.h>
#endif

#include <array>
#include <memory>

#include "base/text.h"
#include "tools/worker/clang_compile.h"
#include "tools/worker/serve.h"

namespace wavecast::worker {
namespace {

jit::WorkerReply disassemble(const jit::WorkerRequest& request) {
  const std::unique_ptr<void, void (*)(void*)> disassembler(
      LLVMCreateDisasmCPUFeatures(request.flags.at(0).c_str(), request.processor.c_str(),
                                  request.flags.at(1).c_str(), nullptr, 0, nullptr, nullptr),
      LLVMDisasmDispose);
  if (!disassembler) {
    return {.status = jit::WorkerStatus::unavailable, .log = "LLVM has no such disassembler"};
  }
  std::vector<uint8_t> code(request.source.begin(), request.source.end());
  std::string text;
  for (size_t at = 0; at < code.size();) {
    std::array<char, 512> line{};
    const size_t size = LLVMDisasmInstruction(disassembler.get(), &code[at], code.size() - at, at,
                                              line.data(), line.size());
    text += fmt::format("{:6x}:  {}\n", at, size == 0 ? "<unknown>" : trim(line.data()));
    at += size == 0 ? 4 : size;
  }
  return {.output = text};
}

std::vector<std::string> known_processors() {
  llvm::SmallVector<llvm::StringRef> gpus;
  llvm::AMDGPU::fillValidArchListAMDGCN(gpus);
  std::vector<std::string> names{"x86-64",    "x86-64-v2", "x86-64-v3",
                                 "x86-64-v4", "aarch64",   "generic"};
  for (const llvm::StringRef gpu : gpus) names.push_back(gpu.str());
  return names;
}

#define WAVECAST_INITIALISE(back_end)     \
  LLVMInitialize##back_end##TargetInfo(); \
  LLVMInitialize##back_end##Target();     \
  LLVMInitialize##back_end##TargetMC();   \
  LLVMInitialize##back_end##AsmPrinter(); \
  LLVMInitialize##back_end##AsmParser();  \
  LLVMInitialize##back_end##Disassembler()

// Only the back ends that are named here end up in a worker that has LLVM linked in.
void initialise_back_ends() {
#if LLVM_HAS_AMDGPU_TARGET
  WAVECAST_INITIALISE(AMDGPU);
#endif
#if LLVM_HAS_X86_TARGET
  WAVECAST_INITIALISE(X86);
#endif
#if LLVM_HAS_AARCH64_TARGET
  WAVECAST_INITIALISE(AArch64);
#endif
}

Handler make_handler(std::string_view /*kind*/, const std::string& /*library*/) {
  initialise_back_ends();
  return with_known_processors(
      LLVM_VERSION_STRING, known_processors(),
      [clang = ClangCompiler()](const jit::WorkerRequest& request) mutable {
        return request.command == jit::WorkerCommand::disassemble ? disassemble(request)
                                                                  : clang.compile(request);
      });
}

}  // namespace
}  // namespace wavecast::worker

int main(int argc, char** argv) {
  return wavecast::worker::serve(argc, argv, wavecast::worker::make_handler);
}
