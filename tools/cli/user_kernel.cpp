#include "tools/cli/user_kernel.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/warm/warm_plan.h"

namespace wavecast::cli {

std::optional<UserKernel> user_kernel(const Arguments& arguments) {
  if (arguments.words.empty() || lowercase(arguments.words.front()) != "kernel") {
    if (!arguments.include_dirs.empty() || !arguments.options.empty() || arguments.hip_header) {
      reject(
          "-I, --option and --hip-header are for your own kernels, as in: kernel file=sum.cu "
          "entry=sum");
    }
    return std::nullopt;
  }
  if (!arguments.variants.empty()) reject("your own kernel has no variants: leave out --variant");
  UserKernel kernel;
  jit::UserSource source{
      .include_dirs = {arguments.include_dirs.begin(), arguments.include_dirs.end()},
      .options = arguments.options,
      .hip_header = arguments.hip_header};
  for (const std::string& word : std::span(arguments.words).subspan(1)) {
    const auto [name, value] = runtime::split_word(word);
    if (name != "file" && name != "entry") {
      kernel.parameters.push_back(word);
    } else if (!std::exchange(name == "file" ? source.file_name : source.entry, value).empty()) {
      reject("kernel: {}= is given twice", name);
    }
  }
  if (source.file_name.empty()) reject("kernel: file= is missing: give the path of its source");
  if (source.entry.empty()) {
    reject("kernel: entry= is missing: name the kernel, as in entry='sum<T>'");
  }
  kernel.code = runtime::read_user_code(std::move(source));
  return kernel;
}

}  // namespace wavecast::cli
