// Collects the ops. Each file runtime/ops/NAME.cpp defines an OpList called NAME_ops, and the build
// lists those files in op_files.inc, so a new op needs no entry here.
#include "base/error.h"
#include "base/fork.h"
#include "base/text.h"
#include "runtime/spec/op.h"

namespace wavecast::runtime {

#define WAVECAST_FILE(name) extern "C" const OpList name##_ops;
#include "op_files.inc"
#undef WAVECAST_FILE

namespace {

struct Registry {
  Registry() {
#define WAVECAST_FILE(name) add(name##_ops);
#include "op_files.inc"
#undef WAVECAST_FILE
  }

  void add(OpList list) {
    for (const Op& op : list) ops.push_back(&op);
  }

  std::vector<const Op*> ops;
};

}  // namespace

std::span<const Op* const> all_ops() { return never_destroyed<Registry>().ops; }

const Op& find_op(std::string_view name) {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) {
    if (op->name == lowercase(name)) return *op;
    names.emplace_back(op->name);
  }
  reject("unknown op '{}': choose {}", name, list_choices(names));
}

}  // namespace wavecast::runtime
