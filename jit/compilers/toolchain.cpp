#include "jit/compilers/toolchain.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "jit/compilers/flags.h"
#include "jit/compilers/hints.h"
#include "jit/elf/code_object.h"
#include "jit/elf/elf_file.h"
#include "jit/elf/entry_point.h"

namespace wavecast::jit {
namespace {

// A compiler may ignore an option that it does not know, so the result is checked, not trusted.
void check_built_for(const CodeObjectInfo& info, const Target& target, WorkerReply& reply) {
  if (target.family() != Family::amd) return;
  if (Target::of_device(info.target).id() == target.id() && info.warp_size == target.warp_size) {
    return;
  }
  reply.status = WorkerStatus::unavailable;
  reply.log = fmt::format("it built for {} with warps of {} instead", info.target, info.warp_size);
}

// The code object version to ask for, given the newest that the runtime loads.
int amd_version_for(const Target& target, int newest_version) {
  if (!target.is_generic()) return std::min(newest_version, kAmdCodeObjectVersion);
  if (newest_version < kGenericCodeObjectVersion) {
    fail(WAVECAST_UNAVAILABLE, "code for {} needs HIP 6.4 or later", target.id());
  }
  return kGenericCodeObjectVersion;
}

}  // namespace

Toolchain::Toolchain(ToolchainSettings settings, Log log, std::stop_token stop)
    : settings_(std::move(settings)),
      log_(std::move(log)),
      workers_(settings_.workers, settings_.fallback_scratch, log_, std::move(stop)) {}

const Compiler& Toolchain::compiler(CompilerKind kind) {
  Compiler& compiler = compilers_.at(static_cast<size_t>(kind));
  std::atomic<bool>& is_searched = searched_.at(static_cast<size_t>(kind));
  if (is_searched) return compiler;
  const std::scoped_lock lock(searching_);
  if (is_searched) return compiler;
  compiler = Compiler::find(kind, settings_.paths);
  is_searched = true;
  if (kind == CompilerKind::hiprtc && !compiler.usable() && !settings_.paths.hiprtc.empty()) {
    log_.warn("the hipRTC that was asked for is unusable: " + compiler.problem);
  }
  return compiler;
}

std::vector<CompilerKind> Toolchain::candidates(const Target& target) const {
  std::vector<CompilerKind> kinds = compilers_for(target.family());
  if (!settings_.only || target.family() == Family::cpu) return kinds;
  if (std::ranges::find(kinds, *settings_.only) == kinds.end()) {
    reject("{} cannot compile for {}: use --compiler {} or auto", name_of(*settings_.only),
           target.id(), name_of(kinds[0]));
  }
  return {*settings_.only};
}

WorkerReply Toolchain::call(CompilerKind kind, const WorkerRequest& request) {
  const Compiler& found = compiler(kind);
  if (!found.usable()) return {.status = WorkerStatus::unavailable, .log = found.problem};
  return workers_.call(found, request);
}

// A kernel's own type or variable may clash with a name that it was given on demand. It is then
// compiled without those names.
WorkerReply Toolchain::call_for_source(CompilerKind kind, WorkerRequest request) {
  WorkerReply reply = call(kind, request);
  if (reply.status != WorkerStatus::failed ||
      request.source.find(kWithoutOnDemandNames) == std::string::npos) {
    return reply;
  }
  request.flags.push_back(fmt::format("-D{}", kWithoutOnDemandNames));
  WorkerReply without = call(kind, request);
  return without.status == WorkerStatus::done ? without : reply;
}

WorkerRequest Toolchain::request_for(WorkerCommand command, CompilerKind kind,
                                     const Program& program, const Target& target,
                                     int code_object_version) {
  const Source source(program, target);
  WorkerRequest request{
      .command = command,
      .processor = target.processor,
      .source = source.text,
      .flags = compiler_flags(compiler(kind), program, target, code_object_version),
      .needs_builtin_header = program.hip_header,
      .is_an_op = program.is_an_op()};
  for (const Header& header : source.headers) {
    request.header_names.emplace_back(header.name);
    request.header_texts.emplace_back(header.text);
  }
  return request;
}

std::string Toolchain::advice(const Target& target) {
  if (target.family() == Family::amd && settings_.only == CompilerKind::hiprtc) {
    return compiler(CompilerKind::clang).usable()
               ? "use --compiler clang or auto, or set WAVECAST_HIPRTC to a newer hipRTC"
               : "set WAVECAST_HIPRTC to a newer hipRTC, or build wavecast with LLVM and use "
                 "--compiler clang";
  }
  return "install a compiler that knows it, or use a cache that was warmed on another machine";
}

CompileResult Toolchain::compile(const Program& program, const Target& target, int newest_version) {
  const int cuda_version =
      target.family() == Family::nvidia ? compiler(CompilerKind::nvrtc).major_version : 0;
  if (cuda_version > newest_version) {
    fail(WAVECAST_UNAVAILABLE,
         "a driver for CUDA {0} cannot load code from NVRTC {1}: update the driver, or set "
         "WAVECAST_NVRTC to NVRTC {0}",
         newest_version, cuda_version);
  }
  const int amd_version = amd_version_for(target, newest_version);
  std::vector<std::string> reasons;
  wavecast_status status = WAVECAST_UNAVAILABLE;
  for (const CompilerKind kind : candidates(target)) {
    const auto start = std::chrono::steady_clock::now();
    if (program.hip_header && kind != CompilerKind::hiprtc) {
      reasons.push_back(fmt::format(
          "{}: only hipRTC has HIP's built-in header, for which wavecast/familiar.h can stand in",
          name_of(kind)));
      continue;
    }
    WorkerReply reply = call_for_source(
        kind, request_for(WorkerCommand::compile, kind, program, target, amd_version));
    CodeObjectInfo info;
    if (reply.status == WorkerStatus::done) {
      info = inspect(reply.output, entry_symbol(program, reply.output));
      check_built_for(info, target, reply);
    }
    if (reply.status == WorkerStatus::done) {
      const std::chrono::duration<double, std::milli> elapsed =
          std::chrono::steady_clock::now() - start;
      log_.info(fmt::format("compiled {} for {} with {} in {:.0f} ms", program.label,
                            target.description(), name_of(kind), elapsed.count()));
      if (status != WAVECAST_UNAVAILABLE) {
        log_.warn(fmt::format("{} stood in after a failure of {}", name_of(kind), reasons.back()));
      }
      return {.bytes = std::move(reply.output),
              .producer = compiler(kind).identity,
              .code_object_version = target.family() == Family::amd ? info.version : cuda_version};
    }
    reasons.push_back(fmt::format("{}: {}", name_of(kind), trim(reply.log)));
    if (reply.status != WorkerStatus::unavailable) status = WAVECAST_COMPILE_FAILED;
    if (reply.status == WorkerStatus::failed) {
      fail(status, "{} does not compile for {} with {}{}:\n{}", program.label, target.description(),
           name_of(kind), hint_for(reply.log, program, target), trim(reply.log));
    }
  }
  if (status != WAVECAST_UNAVAILABLE) {
    fail(status, "compiling {} for {} failed{}: {}", program.label, target.description(),
         settings_.only == CompilerKind::hiprtc && target.family() == Family::amd
             ? " (try --compiler clang or auto)"
             : "",
         fmt::join(reasons, "; "));
  }
  fail(status, "cannot compile for {} ({}): {}", target.description(), fmt::join(reasons, "; "),
       advice(target));
}

std::string Toolchain::assembly(const Program& program, const Target& target,
                                std::string_view binary) {
  const CompilerKind kind =
      target.family() == Family::nvidia ? CompilerKind::nvrtc : CompilerKind::clang;
  const WorkerRequest request =
      kind == CompilerKind::nvrtc
          ? request_for(WorkerCommand::assembly, kind, program, target, 0)
          : WorkerRequest{.command = WorkerCommand::disassemble,
                          .processor = llvm_cpu(target),
                          .source = std::string(
                              ElfFile(binary).function(entry_symbol(program, binary)).bytes),
                          .flags = {llvm_triple(target),
                                    fmt::format("{}", fmt::join(llvm_features(target), ","))}};
  WorkerReply reply = call_for_source(kind, request);
  if (reply.status != WorkerStatus::done) {
    fail(WAVECAST_UNAVAILABLE, "assembly for {} needs {}: {}", target.id(), name_of(kind),
         reply.log);
  }
  return std::move(reply.output);
}

CompilerReport Toolchain::describe(CompilerKind kind) {
  const WorkerReply reply = call(kind, {.command = WorkerCommand::describe});
  if (reply.status != WorkerStatus::done) fail(WAVECAST_UNAVAILABLE, "{}", reply.log);
  return {.version = reply.output, .processors = split(reply.log, " ")};
}

}  // namespace wavecast::jit
