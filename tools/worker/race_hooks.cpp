// This file uses LLVM's C API, which is the same in each version, and much quicker to compile.
#include "tools/worker/race_hooks.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "wavecast/lane.h"

namespace wavecast::worker {
namespace {

template <class Handle, class Dispose>
auto owned(Handle* handle, Dispose dispose) {
  return std::unique_ptr<Handle, Dispose>(handle, dispose);
}

std::string_view name_of(LLVMValueRef value) {
  size_t size = 0;
  const char* const name = LLVMGetValueName2(value, &size);
  return {name, size};
}

struct SourceLine {
  std::string file = "?";
  unsigned line = 0;
};

// The innermost line that is the user's, among the calls that were inlined to give an instruction.
SourceLine line_of(LLVMValueRef instruction) {
  SourceLine found;
  for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction); location != nullptr;
       location = LLVMDILocationGetInlinedAt(location)) {
    unsigned size = 0;
    const char* const file =
        LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), &size);
    found = {std::string(file, size), LLVMDILocationGetLine(location)};
    if (found.file.find("include/wavecast/") == std::string::npos) break;
  }
  return found;
}

bool is_on_stack(LLVMValueRef pointer) {
  while (LLVMIsAGetElementPtrInst(pointer) != nullptr) pointer = LLVMGetOperand(pointer, 0);
  return LLVMIsAAllocaInst(pointer) != nullptr;
}

class HookWriter {
 public:
  explicit HookWriter(LLVMModuleRef module) : module_(module) {}

  void hook_function(LLVMValueRef function) {
    // The calls of memcpy and memset are hooked, and not their bodies.
    const std::string_view name = name_of(function);
    if (function == observe_ || name == "memcpy" || name == "memset") return;
    std::vector<LLVMValueRef> instructions;
    for (auto* block = LLVMGetFirstBasicBlock(function); block != nullptr;
         block = LLVMGetNextBasicBlock(block)) {
      for (auto* at = LLVMGetFirstInstruction(block); at != nullptr;
           at = LLVMGetNextInstruction(at)) {
        instructions.push_back(at);
      }
    }
    for (LLVMValueRef instruction : instructions) hook_instruction(instruction);
    if (name != "wavecast_lane_entry") return;
    // A thread starts by setting current_lane, which the hook needs.
    const auto start = std::ranges::find_if(instructions, [](LLVMValueRef at) {
      return LLVMIsAStoreInst(at) != nullptr && is_current_lane(LLVMGetOperand(at, 1));
    });
    if (start == instructions.end()) throw std::runtime_error("cannot find where a thread starts");
    declare_shared_memory(*start);
  }

 private:
  // On the CPU, shared memory is every thread-local variable but the pointer to the running lane,
  // and the flags that say whether a variable has been constructed.
  void declare_shared_memory(LLVMValueRef after) {
    for (auto* global = LLVMGetFirstGlobal(module_); global != nullptr;
         global = LLVMGetNextGlobal(global)) {
      const std::string_view name = name_of(global);
      if (LLVMIsThreadLocal(global) != 0 && LLVMIsDeclaration(global) == 0 &&
          name != kCurrentLane && !name.starts_with("_ZGV") && name != "__tls_guard") {
        report(after, Access::declare, global, size_of(LLVMGlobalGetValueType(global)));
      }
    }
  }

  static bool is_current_lane(LLVMValueRef pointer) {
    // Clang takes a thread-local variable's address with an intrinsic.
    if (LLVMIsACallInst(pointer) != nullptr) pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAGlobalVariable(pointer) != nullptr && name_of(pointer) == kCurrentLane;
  }

  void hook_instruction(LLVMValueRef at) {
    const auto operand = [&](unsigned index) { return LLVMGetOperand(at, index); };
    const auto is_atomic = [&] { return LLVMGetOrdering(at) != LLVMAtomicOrderingNotAtomic; };
    if (LLVMIsALoadInst(at) != nullptr) {
      report(at, is_atomic() ? Access::atomic_read : Access::read, operand(0),
             size_of(LLVMTypeOf(at)));
    } else if (LLVMIsAStoreInst(at) != nullptr) {
      report(at, is_atomic() ? Access::atomic_write : Access::write, operand(1),
             size_of(LLVMTypeOf(operand(0))));
    } else if (LLVMIsAAtomicRMWInst(at) != nullptr || LLVMIsAAtomicCmpXchgInst(at) != nullptr) {
      report(at, Access::atomic_write, operand(0), size_of(LLVMTypeOf(operand(1))));
    } else if (LLVMIsACallInst(at) != nullptr) {
      const std::string_view callee = name_of(LLVMGetCalledValue(at));
      const bool copies = callee == "memcpy" || callee.starts_with("llvm.memcpy") ||
                          callee.starts_with("llvm.memmove");
      if (copies) report(at, Access::read, operand(1), operand(2));
      if (copies || callee == "memset" || callee.starts_with("llvm.memset")) {
        report(at, Access::write, operand(0), operand(2));
      }
    }
  }

  [[nodiscard]] LLVMValueRef size_of(LLVMTypeRef type) const {
    return LLVMConstInt(LLVMInt64TypeInContext(context_),
                        LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module_), type), 0);
  }

  void report(LLVMValueRef after, Access access, LLVMValueRef pointer, LLVMValueRef size) {
    if (is_on_stack(pointer) || is_current_lane(pointer)) return;
    const auto number = [&](unsigned value) {
      return LLVMConstInt(LLVMInt32TypeInContext(context_), value, 0);
    };
    LLVMPositionBuilderBefore(builder_.get(), LLVMGetNextInstruction(after));
    const SourceLine where = line_of(after);
    LLVMValueRef& file = file_names_[where.file];
    if (file == nullptr) file = LLVMBuildGlobalString(builder_.get(), where.file.c_str(), "");
    std::array arguments{number(static_cast<unsigned>(access)), pointer, size, file,
                         number(where.line)};
    LLVMBuildCall2(builder_.get(), LLVMGlobalGetValueType(observe_), observe_, arguments.data(),
                   arguments.size(), "");
  }

  static constexpr std::string_view kCurrentLane = "_ZN8wavecast12current_laneE";

  LLVMModuleRef module_;
  LLVMContextRef context_ = LLVMGetModuleContext(module_);
  LLVMValueRef observe_ = LLVMGetNamedFunction(module_, "wavecast_observe");
  std::unique_ptr<LLVMOpaqueBuilder, void (*)(LLVMBuilderRef)> builder_{
      LLVMCreateBuilderInContext(context_), LLVMDisposeBuilder};
  std::map<std::string, LLVMValueRef> file_names_;
};

}  // namespace

std::string with_race_hooks(const std::string& bitcode) {
  const auto context = owned(LLVMContextCreate(), LLVMContextDispose);
  const auto input =
      owned(LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "", 0),
            LLVMDisposeMemoryBuffer);
  LLVMModuleRef module = nullptr;  // the context owns it
  if (LLVMParseBitcodeInContext2(context.get(), input.get(), &module) != 0) {
    throw std::runtime_error("cannot read the kernel's bitcode");
  }
  // Inlining gives the library's accesses the user's lines, and SROA removes those of local
  // variables. Other passes come after the hooks, since they may invent a load or drop a store.
  const auto options = owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (auto* error = LLVMRunPasses(module, "always-inline,function(sroa)", nullptr, options.get())) {
    throw std::runtime_error(owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
  }

  HookWriter writer(module);
  for (auto* function = LLVMGetFirstFunction(module); function != nullptr;
       function = LLVMGetNextFunction(function)) {
    writer.hook_function(function);
  }
  LLVMStripModuleDebugInfo(module);
  const auto output = owned(LLVMWriteBitcodeToMemoryBuffer(module), LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(output.get()), LLVMGetBufferSize(output.get())};
}

}  // namespace wavecast::worker
