// The reductions that cub.h and hipcub.h share. Their order depends on the threads' indices alone,
// and not on the warp size. Only the first thread of a block or logical warp gets the result.
#ifndef WAVECAST_FAMILIAR_COLLECTIVES_H
#define WAVECAST_FAMILIAR_COLLECTIVES_H

#include "wavecast/shuffle.h"
#ifndef WAVECAST_HIP_HEADER
#include "wavecast/familiar.h"
// The real libraries include these, and kernels rely on that.
#include "wavecast/familiar/limits.h"
#include "wavecast/familiar/utility.h"
#endif

// NOLINTBEGIN(readability-identifier-naming)
namespace wavecast::collectives {

struct Sum {
  template <class Value>
  WAVECAST_FN Value operator()(const Value& first, const Value& second) const {
    return first + second;
  }
};

struct Max {
  template <class Value>
  WAVECAST_FN Value operator()(const Value& first, const Value& second) const {
    return second > first ? second : first;
  }
};

struct Min {
  template <class Value>
  WAVECAST_FN Value operator()(const Value& first, const Value& second) const {
    return second < first ? second : first;
  }
};

template <class KeyType, class ValueType>
struct KeyValuePair {
  using Key = KeyType;
  using Value = ValueType;
  Key key;
  Value value;

  KeyValuePair() = default;
  WAVECAST_FN KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
};

// Of equal values, ArgMax and ArgMin take the one with the lower key.
struct ArgMax {
  template <class Entry>
  WAVECAST_FN Entry operator()(const Entry& first, const Entry& second) const {
    const bool wins_tie = second.value == first.value && second.key < first.key;
    return second.value > first.value || wins_tie ? second : first;
  }
};

struct ArgMin {
  template <class Entry>
  WAVECAST_FN Entry operator()(const Entry& first, const Entry& second) const {
    const bool wins_tie = second.value == first.value && second.key < first.key;
    return second.value < first.value || wins_tie ? second : first;
  }
};

// Combines neighbours, then neighbouring pairs, and so on, over the first `count` of Width lanes.
template <int Width, class Value, class Combine>
WAVECAST_FN Value reduce_lanes(Value value, Combine combine, int count, Site site) {
  static_assert(Width <= kWarpSize && (Width & (Width - 1)) == 0,
                "a logical warp is a power of two, and no larger than this target's warp");
  const int rank = static_cast<int>(lane_id() % Width);
  for (int step = 1; step < Width; step *= 2) {
    const bool has_partner = rank % (2 * step) == 0 && rank + step < count;
    const Value other = wavecast::shuffle_down(value, has_partner ? step : 0, Width, site);
    if (has_partner) value = combine(value, other);
  }
  return value;
}

template <class Value, int Width>
class LogicalWarpReduce {
 public:
  struct TempStorage {};

  WAVECAST_FN explicit LogicalWarpReduce(TempStorage& /*storage*/) {}

  template <class Combine>
  WAVECAST_FN Value Reduce(Value value, Combine combine, int count = Width,
                           Site site = Site::here()) {
    return collectives::reduce_lanes<Width>(value, combine, count, site);
  }

  WAVECAST_FN Value Sum(Value value, int count = Width, Site site = Site::here()) {
    return Reduce(value, collectives::Sum{}, count, site);
  }
};

// All are the same here.
enum BlockReduceAlgorithm : u8 {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};

template <class Value, int SizeX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS,
          int SizeY = 1, int SizeZ = 1>
class BlockReduce {
  static constexpr int kThreads = SizeX * SizeY * SizeZ;
  static constexpr int kWidth = 32;

 public:
  // Bytes, since shared memory cannot hold a type that has a constructor.
  struct TempStorage {
    alignas(Value) u8 parts[(kThreads + kWidth - 1) / kWidth][sizeof(Value)];
  };

  WAVECAST_FN BlockReduce() : storage_(own_storage()) {}
  WAVECAST_FN explicit BlockReduce(TempStorage& storage) : storage_(storage) {}

  template <class Combine>
  WAVECAST_FN Value Reduce(Value value, Combine combine, int count = kThreads,
                           Site site = Site::here()) {
    count =
        lesser(lesser(count, static_cast<int>(kThreads)), static_cast<int>(threads_per_block()));
    const int rank = static_cast<int>(thread_in_block());
    const int part = rank / kWidth;
    value = collectives::reduce_lanes<kWidth>(value, combine,
                                              lesser(count - part * kWidth, +kWidth), site);
    if (rank % kWidth == 0 && rank < count) wavecast::copy_bytes(storage_.parts[part], value);
    sync_block(site);
    for (int next = 1; rank == 0 && next * kWidth < count; ++next) {
      Value other = value;
      wavecast::copy_bytes(other, storage_.parts[next]);
      value = combine(value, other);
    }
    return value;
  }

  template <int Items, class Combine>
  WAVECAST_FN Value Reduce(const Value (&items)[Items], Combine combine, Site site = Site::here()) {
    Value value = items[0];
    for (int item = 1; item < Items; ++item) value = combine(value, items[item]);
    return Reduce(value, combine, kThreads, site);
  }

  WAVECAST_FN Value Sum(Value value, int count = kThreads, Site site = Site::here()) {
    return Reduce(value, collectives::Sum{}, count, site);
  }

  template <int Items>
  WAVECAST_FN Value Sum(const Value (&items)[Items], Site site = Site::here()) {
    return Reduce(items, collectives::Sum{}, site);
  }

 private:
  static WAVECAST_FN TempStorage& own_storage() {
    WAVECAST_SHARED TempStorage storage;
    return storage;
  }

  TempStorage& storage_;
};

}  // namespace wavecast::collectives
// NOLINTEND(readability-identifier-naming)

#endif
