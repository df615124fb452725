#include "runtime/rows/recent_calls.h"

#include <cstring>

#include "runtime/spec/arguments.h"

namespace wavecast::runtime::rows {

void RecentCalls::CallLayout::read(const wavecast_launch_args& given) {
  constexpr size_t kFixedWords = 4;
  word_count = 0;
  size_t used = 0;
  size_t buffers = 0;
  const auto add_address = [&](const void* data) {
    addresses[buffers++] = reinterpret_cast<int64_t>(data);
    return data == nullptr ? kMaxAlignment : reinterpret_cast<uintptr_t>(data) % kMaxAlignment;
  };
  for (const auto tensors :
       {std::span(given.inputs, given.input_count), std::span(given.outputs, given.output_count)}) {
    for (const wavecast_tensor& tensor : tensors) {
      const auto rank = static_cast<uint32_t>(tensor.ndim);
      if (used + 2 * (kFixedWords + rank) > words.size()) return;
      if (rank > 0 && tensor.shape == nullptr) return;
      const uint64_t has_strides = tensor.strides != nullptr ? 1 : 0;
      words[used++] = static_cast<int64_t>(add_address(tensor.data) << 9 | has_strides << 8 | rank);
      words[used++] = tensor.format;
      words[used++] = tensor.offset;
      words[used++] = static_cast<int64_t>(tensor.flags);
      for (uint32_t axis = 0; axis < rank; ++axis) {
        words[used++] = tensor.shape[axis];
        if (has_strides != 0) words[used++] = tensor.strides[axis];
      }
    }
  }
  words[used++] = static_cast<int64_t>(add_address(given.workspace));
  words[used++] = static_cast<int64_t>(given.workspace_size);
  buffer_count = buffers;
  word_count = used;
}

bool RecentCalls::CallLayout::matches(const CallLayout& other) const {
  return word_count != 0 && word_count == other.word_count &&
         std::memcmp(words.data(), other.words.data(), word_count * sizeof(int64_t)) == 0;
}

// True if each output, and the workspace, is either clear of every other buffer or at the same
// distance from it as in the cached call. With equal layouts, that call's overlap checks then hold
// for this one.
bool RecentCalls::CachedCall::overlaps_as_before(const CallLayout& now, size_t inputs) const {
  for (size_t a = inputs; a < now.buffer_count; ++a) {
    for (size_t b = 0; b < a; ++b) {
      const int64_t distance = now.addresses[a] - now.addresses[b];
      if (distance + extents[a].begin < extents[b].end &&
          extents[b].begin < distance + extents[a].end &&
          distance != layout.addresses[a] - layout.addresses[b]) {
        return false;
      }
    }
  }
  return true;
}

// Shifts the pointers in the schedule's arguments to the new call's buffers.
void RecentCalls::CachedCall::move_to(const CallLayout& now, const Signature& signature) {
  const auto move = [&]<class T>(T*& pointer, size_t buffer) {
    if (pointer == nullptr) return;
    const int64_t distance = now.addresses[buffer] - layout.addresses[buffer];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    pointer = reinterpret_cast<T*>(reinterpret_cast<int64_t>(pointer) + distance);
  };
  const codegen::Arguments arguments = schedule.arguments(signature);
  const size_t tensors = now.buffer_count - 1;
  // An operand beyond the call's tensors is the second half of x, and so moves with x.
  for (size_t operand = 0; operand < signature.interface.operands.size(); ++operand) {
    move(arguments.data(operand), operand < tensors ? operand : 0);
  }
  if (schedule.uses_workspace) move(arguments.geometry().workspace, tensors);
  layout.addresses = now.addresses;
}

Schedule* RecentCalls::find(const Signature& signature, const wavecast_launch_args& given) {
  current_.read(given);
  for (CachedCall& each : cached_) {
    if (current_.matches(each.layout) && each.overlaps_as_before(current_, given.input_count)) {
      each.move_to(current_, signature);
      return &each.schedule;
    }
  }
  return nullptr;
}

void RecentCalls::add(const Signature& signature, const wavecast_launch_args& given,
                      const Schedule& schedule) {
  if (current_.word_count == 0) return;
  CachedCall& oldest = cached_.at(added_++ % cached_.size());
  oldest.layout = current_;
  oldest.schedule = schedule;
  size_t buffer = 0;
  const auto record_ranges = [&](const wavecast_tensor* tensors,
                                 std::span<const TensorParameter> side) {
    for (const TensorParameter& parameter : side) {
      const TensorView tensor = view_of(*tensors++, parameter);
      const int64_t address = current_.addresses.at(buffer);
      const auto [begin, end] =
          tensor.count() == 0 ? ByteRange{address, address} : byte_range_of(tensor);
      oldest.extents.at(buffer++) = {begin - address, end - address};
    }
  };
  record_ranges(given.inputs, signature.inputs);
  record_ranges(given.outputs, signature.outputs);
  oldest.extents.at(buffer) = {0, std::ssize(workspace_of(given))};
}

}  // namespace wavecast::runtime::rows
