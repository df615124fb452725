// The allocator, data transfer and stream that ONNX Runtime needs from a provider on a GPU.
// ONNX Runtime owns and releases each object that is made here.
#pragma once

#include <list>

#include "device.h"
#include "ort.h"

namespace wavecast::ort {

Ort::MemoryInfo memory_info_of(const SharedDevice& gpu);
// The GPU among `devices` that `memory` is on, or null.
SharedDevice* owner_of(const OrtMemoryDevice* memory, std::list<SharedDevice>& devices);

OrtAllocator* make_allocator(SharedDevice& gpu);
void release_allocator(OrtAllocator* allocator);
OrtDataTransferImpl* make_transfer(std::list<SharedDevice>& devices);
OrtSyncStreamImpl* make_stream(SharedDevice& gpu);

}  // namespace wavecast::ort
