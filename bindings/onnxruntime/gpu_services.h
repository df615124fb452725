// What ONNX Runtime needs of a provider whose memory is not the host's. It releases each.
#pragma once

#include <list>

#include "device.h"
#include "ort.h"

namespace wavecast::ort {

Ort::MemoryInfo memory_info_of(const Device& gpu);
// Null if the memory is none of theirs.
Device* owner_of(const OrtMemoryDevice* memory, std::list<Device>& devices);

OrtAllocator* make_allocator(Device& gpu);
void release_allocator(OrtAllocator* allocator);
OrtDataTransferImpl* make_transfer(std::list<Device>& devices);
OrtSyncStreamImpl* make_stream(Device& gpu);

}  // namespace wavecast::ort
