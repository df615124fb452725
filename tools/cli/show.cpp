// `wavecast show`: a kernel's resources, source, assembly or code object.
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "jit/elf/code_object.h"
#include "jit/elf/entry_point.h"
#include "runtime/spec/parameters.h"
#include "tools/cli/commands.h"
#include "tools/cli/instruction_estimate.h"
#include "tools/cli/json_output.h"
#include "tools/cli/launch_estimate.h"
#include "tools/cli/output_file.h"
#include "tools/cli/user_kernel.h"

namespace wavecast::cli {
namespace {

std::vector<int64_t> parse_shape(std::string_view text) {
  // Far beyond any memory, and small enough that counts of bytes and threads fit 64 bits.
  constexpr int64_t kMaxElements = int64_t{1} << 48;
  std::vector<int64_t> shape;
  int64_t elements = 1;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    const int64_t size = parse_integer<int64_t>(trim(text.substr(start, end - start))).value_or(0);
    if (size < 1) {
      reject("--shape is sizes of 1 or more with commas between, such as 8192,4096, not '{}'",
             text);
    }
    if (size > kMaxElements / elements) reject("--shape {} has over 2^48 elements", text);
    elements *= size;
    shape.push_back(size);
    start = end + 1;
  }
  if (shape.size() > runtime::kMaxRank) {
    reject("--shape has {} axes, but a tensor has {} at most", shape.size(), runtime::kMaxRank);
  }
  return shape;
}

// Throws WAVECAST_UNAVAILABLE, with the reason, if the instructions cannot be counted, or if a
// static count is not what a thread executes.
Json estimate_instructions(runtime::Context& context, const jit::Program& program,
                           const jit::Target& target, std::string_view binary,
                           const codegen::Variant& variant, const LaunchEstimate& launch) {
  if (target.family() == jit::Family::cpu) fail(WAVECAST_UNAVAILABLE, "a CPU kernel loops");
  const codegen::Addressing addressing = variant.addressing;
  if (addressing != codegen::Addressing::flat && addressing != codegen::Addressing::aligned) {
    fail(WAVECAST_UNAVAILABLE, "the {} variant {}", variant.name,
         variant.is_dense() ? "has a second path for partial packs" : "loops");
  }
  Json estimate;
  int instructions = 0;
  int issue_slots = 0;
  if (target.family() == jit::Family::amd) {
    const AmdCounts counts = count_amd_instructions(
        context.builder().toolchain().assembly(program, target, binary), target);
    instructions = counts.vector;
    issue_slots = counts.issue_slots;
    estimate = {{"cold_instructions", counts.cold_vector},
                {"argument_waits", counts.argument_waits},
                {"store_waits", counts.store_waits}};
  } else {
    const std::optional<int> count =
        jit::sass_instructions(binary, jit::entry_symbol(program, binary));
    if (!count) fail(WAVECAST_UNAVAILABLE, "the cubin lists no EXIT");
    instructions = issue_slots = *count;
  }
  const auto elements = static_cast<double>(launch.elements);
  const double threads_per_element = static_cast<double>(launch.total_threads) / elements;
  estimate["instructions"] = instructions;
  estimate["instructions_per_element"] = instructions * threads_per_element;
  if (const GpuProduct* product = product_for(target)) {
    const double budget =
        product->instructions_per_byte() * static_cast<double>(launch.bytes) / elements;
    estimate["product"] = product->name;
    estimate["budget"] = budget;
    estimate["budget_share"] = issue_slots * threads_per_element / budget;
  }
  return estimate;
}

void add_launch(Json& report, runtime::Context& context, const jit::Program& program,
                const jit::Target& target, std::string_view binary, const codegen::Variant& variant,
                const LaunchEstimate& launch) {
  report["threads"] = launch.threads;
  report["elements_per_thread"] = launch.elements_per_thread;
  try {
    report["estimate"] = estimate_instructions(context, program, target, binary, variant, launch);
  } catch (const Error& error) {
    if (error.status() != WAVECAST_UNAVAILABLE) throw;
    report["no_estimate"] = error.what();
  }
}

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

void print_field(std::string_view label, std::string_view text) {
  fmt::print("{:<21}{}\n", label, text);
}

void print_estimate(const Json& estimate) {
  const auto number = [&](const char* key) { return estimate.at(key).get<double>(); };
  const bool is_amd = estimate.contains("store_waits");
  print_field("instructions",
              fmt::format("{:.1f} per element, from {:g} {} instructions per thread",
                          number("instructions_per_element"), number("instructions"),
                          is_amd ? "vector" : "SASS"));
  if (is_amd) {
    print_field("cold instructions", estimate.at("cold_instructions").dump());
    print_field("waits", fmt::format("{:g} for arguments, {:g} for stores",
                                     number("argument_waits"), number("store_waits")));
  }
  print_field("budget (estimate)",
              estimate.contains("budget")
                  ? fmt::format("{:.0f}% of {:.1f} instructions per element on {}",
                                100 * number("budget_share"), number("budget"),
                                estimate.at("product").get<std::string>())
                  : "none for this target");
}

void print_resources(const Json& report) {
  for (const auto& [key, value] : report.items()) {
    if (key == "max_occupancy") continue;
    if (key == "estimate") {
      print_estimate(value);
      continue;
    }
    std::string label = key;
    std::ranges::replace(label, '_', ' ');
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (key == "occupancy") {
      text += fmt::format(" of {} waves per SIMD", report["max_occupancy"].dump());
    }
    print_field(label, text);
  }
}

}  // namespace

int show(runtime::Context& context, const Arguments& arguments) {
  jit::Destination destination = context.devices().destination(arguments.target());
  const jit::Target& target = destination.target;
  const std::optional<UserKernel> own = user_kernel(arguments);
  jit::Program program;
  Json report;
  std::optional<LaunchEstimate> launch;
  std::span<const codegen::Variant> variants;
  if (own) {
    if (arguments.shape) reject("your own kernel's launch is up to you: leave out --shape");
    destination = runtime::in_gpu_form(destination);
    program = runtime::user_program(own->code, own->parameters, target);
    report = {{"kernel", program.label}};
  } else {
    const runtime::Spec spec = runtime::parse_spec(arguments.words, target);
    variants = runtime::variants_of(spec, target);
    size_t variant = 0;
    if (arguments.shape) {
      const std::vector<int64_t> shape = parse_shape(*arguments.shape);
      launch = in_context(fmt::format("{} with --shape {}", spec.op().name, *arguments.shape),
                          [&] { return estimate_launch(spec, target, shape); });
      variant = launch->variant;
    } else if (!arguments.variants.empty()) {
      const std::string_view name = runtime::find_variant(
          spec.text(), runtime::variant_names(variants), arguments.variants.front());
      variant = std::ranges::find(variants, name, &codegen::Variant::name) - variants.begin();
    }
    program = spec.op().program(spec, variant, target);
    report = {{"spec", spec.text()}, {"variant", variants[variant].name}};
    if (!variants[variant].shape_class.empty()) {
      report["shape_class"] = variants[variant].shape_class;
    }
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
    OutputFile file(arguments.binary, OutputFile::Links::followed);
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
    if (launch) {
      add_launch(report, context, program, target, binary.bytes, variants[launch->variant],
                 *launch);
    }
    if (arguments.json) {
      print_json(report);
    } else {
      print_resources(report);
    }
  }
  return kDone;
}

}  // namespace wavecast::cli
