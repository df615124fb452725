// Warp shuffles and ballots. A `width`, a power of two, cuts the warp into independent groups. All
// of a group's lanes that are still running must make the call. Reading a lane that has returned or
// never started gives an unspecified value.
#ifndef WAVECAST_SHUFFLE_H
#define WAVECAST_SHUFFLE_H

#include "wavecast/threads.h"

namespace wavecast {

// The mask of `count` lanes from lane `first` on. `count` is at least 1.
WAVECAST_FN u64 lane_mask(u32 first, u32 count) {
  return static_cast<Word<kWarpSize>>(kLowMask<kWarpSize> >> (kWarpSize - count) << first);
}

// The caller's group of `width` lanes.
WAVECAST_FN Group group_of(u32 width, Site site) {
  return {lane_mask(lane_id() & (kWarpSize - 1) & ~(width - 1), width), site};
}

template <class T>
WAVECAST_FN T read_lane(T value, u32 source, Group group) {
  using Piece = Storage<(sizeof(T) % 4 == 0 ? 32 : sizeof(T) % 2 == 0 ? 16 : 8)>;
  Piece pieces[sizeof(T) / sizeof(Piece)];
  copy_bytes(pieces, value);
  WAVECAST_UNROLL
  for (Piece& piece : pieces) piece = static_cast<Piece>(target::read_lane(piece, source, group));
  copy_bytes(value, pieces);
  return value;
}

// The lane that each kind of shuffle reads, as in HIP and CUDA.
namespace source_lane {

WAVECAST_FN u32 index(u32 wanted, u32 width) {
  return (lane_id() & ~(width - 1)) | (wanted & (width - 1));
}
WAVECAST_FN u32 up(u32 delta, u32 width) {
  return lane_id() - (delta <= (lane_id() & (width - 1)) ? delta : 0);
}
WAVECAST_FN u32 down(u32 delta, u32 width) {
  return lane_id() + (delta <= (~lane_id() & (width - 1)) ? delta : 0);
}
// The source may be in an earlier group, but not in a later one.
WAVECAST_FN u32 butterfly(u32 mask, u32 width) {
  return (lane_id() ^ mask) <= (lane_id() | (width - 1)) ? lane_id() ^ mask : lane_id();
}

}  // namespace source_lane

// From lane `index` of the group, modulo the width.
template <class T>
WAVECAST_FN T shuffle(T value, int index, int width = kWarpSize, Site site = Site::here()) {
  return read_lane(value, source_lane::index(index, width), group_of(width, site));
}

// In the next three, a lane whose source is outside its group keeps its value.
template <class T>
WAVECAST_FN T shuffle_up(T value, u32 delta, int width = kWarpSize, Site site = Site::here()) {
  return read_lane(value, source_lane::up(delta, width), group_of(width, site));
}

template <class T>
WAVECAST_FN T shuffle_down(T value, u32 delta, int width = kWarpSize, Site site = Site::here()) {
  return read_lane(value, source_lane::down(delta, width), group_of(width, site));
}

template <class T>
WAVECAST_FN T shuffle_xor(T value, u32 mask, int width = kWarpSize, Site site = Site::here()) {
  return read_lane(value, lane_id() ^ (mask < static_cast<u32>(width) ? mask : 0),
                   group_of(width, site));
}

// Bit i is set if lane i of the warp is in the caller's group, is running, and passed true.
WAVECAST_FN u64 ballot(bool yes, int width = kWarpSize, Site site = Site::here()) {
  return target::vote(yes, group_of(width, site));
}

}  // namespace wavecast

#endif
