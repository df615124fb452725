#pragma once

#include "device.h"
#include "ort.h"

namespace wavecast::ort {

// One session's provider. It has a context of its own, so a model's binaries serve no other model.
OrtEp* make_provider(Device& device, const OrtSessionOptions* options, const OrtLogger* logger);
void release_provider(OrtEp* provider);

}  // namespace wavecast::ort
