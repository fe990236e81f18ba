#pragma once

#include <string>

#include "plan/plan.h"
#include "support/error.h"

namespace graphc {

/// Such as "conv2d in backbone/stem".
std::string name_of(const Plan& plan, const Step& step);

[[noreturn]] void throw_index_fault(const Plan& plan, const Step& step, const IndexFault& fault,
                                    int64_t size);

/// Calls `work`, and says in an InputError which step it was doing.
template <typename Work>
auto naming_step(const Plan& plan, const Step& step, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError("{}: {}", name_of(plan, step), error.what());
  }
}

}  // namespace graphc
