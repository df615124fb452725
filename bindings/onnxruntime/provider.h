#pragma once

#include "device.h"
#include "ort.h"

namespace wavecast::ort {

// Makes one session's provider. Each has a wavecast context of its own, so that the binaries in one
// model are never run for another.
OrtEp* make_provider(SharedDevice& device, const OrtSessionOptions* options,
                     const OrtLogger* logger);
void release_provider(OrtEp* provider);

}  // namespace wavecast::ort
