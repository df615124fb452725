// `wavecast convert`: a model's folder in, a checkpoint that engines load out.
#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "runtime/device/cpus.h"
#include "tools/cli/api_commands.h"
#include "tools/cli/convert/report.h"
#include "tools/cli/convert/shard_writer.h"
#include "tools/cli/json_output.h"
#include "tools/verify/behind_api.h"

namespace wavecast::cli {
namespace convert {
namespace {

// The shards of job `index` of `count` that are not written yet.
std::vector<const Shard*> shards_to_write(const Plan& plan, const Destination& destination,
                                          size_t index, size_t count) {
  std::vector<const Shard*> shards;
  for (size_t i = index % count; i < plan.shards.size(); i += count) {
    if (!destination.finished(plan.shards[i])) shards.push_back(&plan.shards[i]);
  }
  return shards;
}

Json run_conversion(const Context& context, const Arguments& arguments) {
  const ConvertOptions& options = arguments.convert;
  const Encoding encoding(options);
  const auto [job, jobs] = parse_shard(arguments.shard);
  const verify::DeviceRef device{
      context, context.find_device(arguments.targets.empty() ? "cpu" : arguments.target().c_str())};

  const SourceModel model(options.source, !options.to.empty());
  Plan plan(model, encoding, options);
  const SideFiles files(model, options.to.empty());
  std::vector<std::string> unread;
  std::ranges::copy_if(files.skipped, std::back_inserter(unread), [](const std::string& name) {
    return name.ends_with(".safetensors") ||
           (name.ends_with('/') && name != "original/" && name != "onnx/");
  });
  if (!unread.empty()) {
    plan.warnings.push_back(
        "left out, though they hold weights, since the model's index does not list them: " +
        list_some(unread));
  }
  const Destination destination(options.destination, plan);
  const std::vector<const Shard*> shards = shards_to_write(plan, destination, job, jobs);
  uint64_t bytes = 0;
  for (const Shard* shard : shards) bytes += shard->layout.size;
  for (const std::string& warning : plan.warnings) verify::log_warning(context, warning);

  if (!options.dry_run && !shards.empty()) {
    destination.check_space(bytes);
    destination.begin();
    try {
      ShardWriter writer(device, plan,
                         arguments.jobs > 0 ? arguments.jobs : runtime::available_cpus(), bytes);
      for (const Shard* shard : shards) {
        destination.record(*shard, writer.write(*shard, destination.path_of(*shard)));
      }
    } catch (...) {
      // Another job may be about to write its first shard.
      if (jobs == 1) destination.abandon_if_empty();
      throw;
    }
  }
  ShardErrors errors;
  for (const Shard& shard : plan.shards) errors.push_back(destination.finished(shard));
  Json report = make_report(options, plan, files, errors);
  if (report["complete"] == true) destination.complete(files);
  return report;
}

}  // namespace
}  // namespace convert

int convert_model(const Context& context, const Arguments& arguments) {
  Json report;
  try {
    report = convert::run_conversion(context, arguments);
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    if (arguments.json) {
      print_json({{"error", printable(error.what(), "\n")},
                  {"status", ours != nullptr ? ours->status() : WAVECAST_IO_ERROR}});
    }
    throw;
  }
  if (arguments.json) {
    print_json(report);
  } else {
    convert::print_report(report);
  }
  return kDone;
}

}  // namespace wavecast::cli
