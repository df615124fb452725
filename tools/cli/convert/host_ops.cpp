#include "tools/cli/convert/host_ops.h"

#include <fmt/format.h>

#include "runtime/spec/spec.h"
#include "tools/verify/behind_api.h"

namespace wavecast::cli::convert {

const verify::HostLauncher& HostOps::run(const std::string& spec,
                                         const std::vector<verify::HostTensor>& inputs,
                                         const std::vector<wavecast_scalar>& scalars) {
  auto found = ops_.find(spec);
  if (found == ops_.end()) {
    found = ops_.try_emplace(spec, device_,
                             runtime::parse_spec(runtime::split_words(spec), target_of(device_)))
                .first;
  }
  found->second.launcher.launch(inputs, scalars);
  return found->second.launcher;
}

FloatRows HostOps::cast(const FloatRows& rows, Dtype to) {
  if (rows.format == to) return rows;
  const std::string spec =
      fmt::format("cast from={} to={}", runtime::name_of(rows.format), runtime::name_of(to));
  return {to, {run(spec, {rows.tensor}).result(0), rows.tensor.shape}};
}

}  // namespace wavecast::cli::convert
