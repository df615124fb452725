#include "tools/verify/check.h"

namespace wavecast::verify {

Check op_check(const runtime::Spec& spec, std::string what,
               std::function<Tally(const PreparedOp&)> run, std::vector<size_t> variants) {
  return {
      .kernel = spec.text(),
      .what = std::move(what),
      .run = [spec, run = std::move(run)](DeviceRef device) { return run({device, spec}); },
      .jobs =
          [spec, variants = std::move(variants)](const jit::Destination& destination) {
            std::vector<runtime::WarmJob> jobs;
            jobs.reserve(variants.size());
            for (const size_t variant : variants) {
              jobs.push_back({spec.op().program(spec, variant, destination.target), destination});
            }
            return jobs;
          }};
}

}  // namespace wavecast::verify
