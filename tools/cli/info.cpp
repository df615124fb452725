// `info`: the devices, drivers and compilers that were found, and the ops and formats on offer.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/elementwise/functions.h"
#include "runtime/tensor/formats.h"
#include "tools/cli/commands.h"
#include "tools/cli/json_output.h"
#include "tools/cli/wrapping.h"

namespace wavecast::cli {
namespace {

Json describe_compiler(jit::Toolchain& toolchain, jit::CompilerKind kind) {
  const jit::Compiler& compiler = toolchain.compiler(kind);
  try {
    const jit::CompilerReport report = toolchain.describe(kind);
    std::vector<std::string> targets;
    if (kind == jit::CompilerKind::clang) targets.emplace_back("cpu");
    for (const std::string& name :
         kind == jit::CompilerKind::nvrtc ? report.processors : jit::amd_processors()) {
      if (std::ranges::find(report.processors, name) != report.processors.end()) {
        targets.push_back(name);
      }
    }
    return {{"found", true},
            {"version", report.version},
            {"library", compiler.library.string()},
            {"identity", compiler.identity},
            {"targets", targets}};
  } catch (const std::exception& error) {
    return {{"found", false}, {"problem", error.what()}};
  }
}

Json describe_device(runtime::Devices& devices, wavecast_device id) {
  try {
    const runtime::Device& device = devices.get(id);
    return {{"name", runtime::device_name(id)},
            {"model", device.model()},
            {"target", device.target().id()},
            {"warp_size", device.target().warp_size}};
  } catch (const Error& error) {
    return {{"name", runtime::device_name(id)}, {"problem", error.what()}};
  }
}

Json gather_info(runtime::Context& context) {
  Json report{{"version", wavecast_version()},
              {"cache_dir", context.settings().builder.cache.folder.string()}};
  Json devices = Json::array();
  for (const auto& [name, type] :
       {std::pair("hip", WAVECAST_DEVICE_HIP), std::pair("cuda", WAVECAST_DEVICE_CUDA)}) {
    try {
      const runtime::GpuDriver& driver = context.devices().driver(type);
      report["drivers"][name] = {
          {"found", true}, {"version", driver.version()}, {"library", driver.path()}};
      for (int index = 0; index < driver.device_count(); ++index) {
        devices.push_back(describe_device(context.devices(), {type, index}));
      }
    } catch (const Error& error) {
      report["drivers"][name] = {{"found", false}, {"problem", error.what()}};
    }
  }
  devices.push_back(describe_device(context.devices(), kCpu));
  report["devices"] = devices;
  for (const jit::CompilerKind kind : jit::kCompilerKinds) {
    report["compilers"][std::string(jit::name_of(kind))] =
        describe_compiler(context.builder().toolchain(), kind);
  }
  for (const runtime::Op* op : runtime::all_ops()) report["ops"].push_back(op->name);
  for (const Format& format : kFormats) report["formats"].push_back(format.name);
  for (int round = 0; round < runtime::kRoundCount; ++round) {
    report["rounding"].push_back(runtime::name_of(static_cast<Round>(round)));
  }
  report["functions"] = runtime::kMathFunctionNames;
  return report;
}

void print_row(std::string_view label, std::string_view text) {
  fmt::print("  {:<9}{}\n", label, text);
}

void print_list(std::string_view label, const Json& names) {
  const auto words = names.get<std::vector<std::string>>();
  fmt::print("{}",
             wrap_after(fmt::format("  {:<9}", label), fmt::to_string(fmt::join(words, " "))));
}

void print_libraries(std::string_view title, const Json& libraries) {
  fmt::print("\n{}\n", title);
  for (const auto& [name, library] : libraries.items()) {
    print_row(name, library["found"].get<bool>()
                        ? fmt::format("{}, {}", library.value("version", ""),
                                      library.value("library", ""))
                        : "none: " + library.value("problem", ""));
    if (library.contains("targets")) print_list("", library["targets"]);
  }
}

void print(const Json& report) {
  fmt::print("wavecast {}\n\nDevices\n", wavecast_version());
  for (const Json& device : report["devices"]) {
    print_row(device.value("name", ""),
              device.value("problem", fmt::format("{}, {}", device.value("target", ""),
                                                  device.value("model", ""))));
  }
  print_libraries("Drivers", report["drivers"]);
  print_libraries("Compilers", report["compilers"]);
  fmt::print("\nKernels\n");
  const std::string cache_dir = report["cache_dir"];
  print_row("cache", cache_dir.empty() ? "none: set WAVECAST_CACHE_DIR" : cache_dir);
  for (const char* list : {"ops", "formats", "rounding"}) print_list(list, report[list]);
  print_list("math", report["functions"]);
}

}  // namespace

int info(runtime::Context& context, const Arguments& arguments) {
  const Json report = gather_info(context);
  if (arguments.json) {
    print_json(report);
  } else {
    print(report);
  }
  return kDone;
}

}  // namespace wavecast::cli
