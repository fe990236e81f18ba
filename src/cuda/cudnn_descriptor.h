#pragma once

#include <utility>
#include <vector>

#include "cuda/cudnn_api.h"
#include "support/error.h"

namespace graphc::cuda::dnn {

inline void check(const Api& api, int status, const char* what) {
  if (status != 0) throw MachineError("cuDNN answers {} for {}", api.status_name(status), what);
}

/// Owns one descriptor. Its calls throw MachineError.
class Descriptor {
public:
  /// `what` names it in messages.
  Descriptor(const Api& api, Kind kind, const char* what) : api_(&api), what_(what) {
    check(api, api.create_descriptor(kind, &raw_), what);
  }
  Descriptor(Descriptor&& other) noexcept
      : api_(other.api_), what_(other.what_), raw_(std::exchange(other.raw_, nullptr)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (raw_ != nullptr) api_->destroy_descriptor(raw_);
  }

  RawDescriptor raw() const { return raw_; }

  template <typename Value>
  void set(Name name, Type type, const Value& value) {
    check(*api_, api_->set(raw_, name, type, 1, &value), what_);
  }
  template <typename Value>
  void set(Name name, Type type, const std::vector<Value>& values) {
    check(*api_, api_->set(raw_, name, type, std::ssize(values), values.data()), what_);
  }
  void set(Name name, const Descriptor& other) { set(name, Type::descriptor, other.raw_); }
  void finalize() { check(*api_, api_->finalize(raw_), what_); }

  /// Fills as many of `values` as there are, and drops the rest.
  template <typename Value>
  std::vector<Value> get(Name name, Type type, std::vector<Value> values) const {
    int64_t count = 0;
    check(*api_, api_->get(raw_, name, type, std::ssize(values), &count, values.data()), what_);
    if (count < std::ssize(values)) values.resize(count);
    return values;
  }

private:
  const Api* api_;
  const char* what_;
  RawDescriptor raw_ = nullptr;
};

}  // namespace graphc::cuda::dnn
