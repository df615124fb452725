#pragma once

#include <functional>

#include "cache/fork.h"

namespace wavecast::runtime {

// Work that callers ask after and do not wait for. Its threads live only while there is some.
// Thread-safe. Destruction drops what has not started, and waits for the rest.
class Background {
 public:
  explicit Background(int threads);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  // Starts `work`, unless it is under way for `subject` already. If the last try threw, this throws
  // that instead, once.
  void pursue(const void* subject, std::function<void()> work);

 private:
  struct State;

  int threads_;
  cache::PerProcess<State> state_;
};

}  // namespace wavecast::runtime
