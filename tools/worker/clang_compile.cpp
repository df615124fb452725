#include "tools/worker/clang_compile.h"

#include <clang/Basic/FileManager.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Tooling/Tooling.h>
#include <lld/Common/Driver.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "jit/elf/elf_file.h"
#include "jit/program.h"
#include "tools/worker/race_hooks.h"

LLD_HAS_DRIVER(elf)

namespace wavecast::worker {
namespace {

constexpr const char* kOutput = "kernel.o";
constexpr const char* kLibrary = "kernel.so";

// The compiler sees these files and no others.
auto source_files(const jit::WorkerRequest& request, llvm::StringRef precompiled) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  if (const std::error_code error = files->setCurrentWorkingDirectory("/")) {
    throw std::system_error(error);
  }
  const auto add = [&](const std::string& path, llvm::StringRef bytes) {
    files->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(bytes));
  };
  const std::string_view source = request.source;
  add("/kernel.cu", source.substr(precompiled.empty() ? 0 : preamble_of(source).size()));
  // Copied, because Clang needs a zero after the buffer, and the preamble ends in mid-source.
  if (request.is_an_op) {
    files->addFile("/preamble.cu", 0, llvm::MemoryBuffer::getMemBufferCopy(preamble_of(source)));
  }
  if (!precompiled.empty()) add("/preamble.pch", precompiled);
  for (size_t i = 0; i < request.header_names.size(); ++i) {
    add("/include/" + request.header_names[i], request.header_texts.at(i));
  }
  return files;
}

template <class Action>
bool run_clang(const jit::WorkerRequest& request, const char* input, llvm::StringRef precompiled,
               llvm::raw_ostream& log) {
  std::vector<std::string> arguments{"clang", "-cc1", "-I/include", "-fno-caret-diagnostics"};
  arguments.insert(arguments.end(), request.flags.begin(), request.flags.end());
  if (!precompiled.empty()) {
    arguments.insert(arguments.end(), {"-include-pch", "/preamble.pch", "-fno-validate-pch"});
  }
  arguments.insert(arguments.end(), {"-o", kOutput, input});

  // Presumed locations obey #line, so messages name the user's own file.
#if LLVM_VERSION_MAJOR >= 21
  clang::DiagnosticOptions options;
  options.ShowPresumedLoc = true;
  clang::TextDiagnosticPrinter printer(log, options);
#else
  const auto options = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
  options->ShowPresumedLoc = true;
  clang::TextDiagnosticPrinter printer(log, options.get());
#endif
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(
      clang::FileSystemOptions{}, source_files(request, precompiled));
  clang::tooling::ToolInvocation invocation(arguments, std::make_unique<Action>(), files.get());
  invocation.setDiagnosticConsumer(&printer);
  return invocation.run() && printer.getNumErrors() == 0;
}

std::string precompile(jit::WorkerRequest request) {
  // Templates that are parsed into the precompiled header need not be parsed for each kernel.
  std::erase(request.flags, "-fdelayed-template-parsing");
  return run_clang<clang::GeneratePCHAction>(request, "preamble.cu", {}, llvm::nulls())
             ? read_file(kOutput)
             : "";
}

// Compiles to bitcode, adds the hooks, and compiles the result.
bool compile_to_find_races(jit::WorkerRequest request, llvm::raw_ostream& log) {
  std::erase(request.flags, jit::kFindRacesOption);
  jit::WorkerRequest front_end = request;
  front_end.flags.insert(front_end.flags.end(), {"-disable-llvm-passes", "-disable-O0-optnone",
                                                 "-debug-info-kind=line-tables-only"});
  if (!run_clang<clang::EmitBCAction>(front_end, "kernel.cu", {}, log)) return false;
  request.source = with_race_hooks(read_file(kOutput));
  request.flags.insert(request.flags.end(), {"-x", "ir"});
  return run_clang<clang::EmitObjAction>(request, "kernel.cu", {}, log);
}

// On the CPU, an `extern __shared__` array of any name is the block's dynamic shared memory.
std::vector<std::string> shared_aliases() {
  const std::string object = read_file(kOutput);
  std::vector<std::string> options;
  for (const auto& [index, name, entry] : jit::ElfFile(object).symbols()) {
    if (entry.st_shndx == SHN_UNDEF && ELF64_ST_TYPE(entry.st_info) == STT_TLS) {
      options.push_back("--defsym=" + std::string(name) + "=wavecast_dynamic_shared");
    }
  }
  return options;
}

bool link(llvm::raw_ostream& log) {
  // -Bsymbolic keeps the host program's symbols from standing in for a kernel's own.
  std::vector arguments{"ld.lld",      "-shared", "--no-undefined", "-Bsymbolic",
                        "--threads=1", "-o",      kLibrary,         kOutput};
  const std::vector<std::string> aliases = shared_aliases();
  for (const std::string& alias : aliases) arguments.push_back(alias.c_str());
  const lld::Result result =
      lld::lldMain(arguments, log, log, {{.f = lld::Gnu, .d = &lld::elf::link}});
  if (!result.canRunAgain) std::_Exit(EXIT_FAILURE);
  return result.retCode == 0;
}

}  // namespace

jit::WorkerReply ClangCompiler::compile(const jit::WorkerRequest& request) {
  // -mllvm options are global, and would change LLVM for every later compile in this process.
  if (std::ranges::count(request.flags, "-mllvm") > 0) {
    return {.status = jit::WorkerStatus::failed, .log = "only hipRTC takes -mllvm options"};
  }
  std::string text;
  llvm::raw_string_ostream log(text);
  llvm::StringRef precompiled;
  if (request.is_an_op) precompiled = preambles_.find(request, precompile);
  const bool compiled =
      std::ranges::count(request.flags, jit::kFindRacesOption) > 0
          ? compile_to_find_races(request, log)
          : run_clang<clang::EmitObjAction>(request, "kernel.cu", precompiled, log);
  if (!compiled || !link(log)) {
    return {.status = jit::WorkerStatus::failed, .log = text};
  }
  return {.log = text, .output = read_file(kLibrary)};
}

}  // namespace wavecast::worker
