#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "jit/code_object.h"
#include "jit/entry_point.h"
#include "runtime/parameters.h"
#include "tools/cli/commands.h"
#include "tools/cli/output_file.h"
#include "tools/cli/user_kernel.h"

namespace wavecast::cli {
namespace {

using Json = nlohmann::ordered_json;

void add_resources(Json& report, const jit::CodeObjectInfo& info, const jit::Target& target) {
  report["code_bytes"] = info.code_bytes;
  if (target.is_gpu_form()) report["warp_size"] = target.warp_size;
  if (target.family() == jit::Family::cpu) return;
  if (target.family() == jit::Family::amd) report["code_object_version"] = info.version;
  report["registers"] = info.registers;
  if (target.family() == jit::Family::amd) report["scalar_registers"] = info.scalar_registers;
  report["scratch_bytes"] = info.scratch_bytes;
  report["shared_bytes"] = info.shared_bytes;
  report["occupancy"] = jit::occupancy(info, target);
  report["max_occupancy"] = target.chip->max_waves;
}

void print_resources(const Json& report) {
  for (const auto& [key, value] : report.items()) {
    if (key == "max_occupancy") continue;
    std::string label = key;
    std::ranges::replace(label, '_', ' ');
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (key == "occupancy") {
      text += fmt::format(" of {} waves per SIMD", report["max_occupancy"].dump());
    }
    fmt::print("{:<21}{}\n", label, text);
  }
}

}  // namespace

int show(runtime::Context& context, const Arguments& arguments) {
  jit::Destination destination = context.devices().destination(arguments.target());
  const jit::Target& target = destination.target;
  const std::optional<UserKernel> own = user_kernel(arguments);
  jit::Program program;
  Json report;
  if (own) {
    destination = runtime::in_gpu_form(destination);
    program = runtime::user_program(own->code, own->parameters, target);
    report = {{"kernel", program.label}};
  } else {
    const runtime::Spec spec = runtime::parse_spec(arguments.words, target);
    const size_t variant = arguments.variants.empty()
                               ? 0
                               : runtime::find_variant(spec.text(), runtime::variants_of(spec),
                                                       arguments.variants.front());
    program = spec.op().program(spec, variant, target);
    report = {{"spec", spec.text()}, {"variant", spec.op().variants[variant]}};
  }
  if (arguments.source) {
    fmt::print("{}", jit::Source(program, target).text);
    return kDone;
  }

  const jit::Binary binary = context.builder().build(program, destination);
  if (!binary.store_error.empty()) context.settings().log.warn(binary.store_error);
  if (arguments.assembly) {
    fmt::print("{}", context.builder().toolchain().assembly(program, target, binary.bytes));
  } else if (!arguments.binary.empty()) {
    OutputFile file(arguments.binary);
    file.write(binary.bytes);
    file.commit();
  } else {
    const std::string symbol = jit::entry_symbol(program, binary.bytes);
    report["entry"] = symbol;
    if (own) report["argument_bytes"] = jit::argument_sizes(binary.bytes);
    report["target"] = target.id();
    report["compiler"] = binary.producer.substr(0, binary.producer.find(':'));
    report["cached"] = binary.from_cache;
    add_resources(report, jit::inspect(binary.bytes, symbol), target);
    if (arguments.json) {
      fmt::print("{}\n", report.dump(2));
    } else {
      print_resources(report);
    }
  }
  return kDone;
}

}  // namespace wavecast::cli
