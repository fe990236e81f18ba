#include "check/full_host_code.h"

#include "check/reference/evaluate.h"
#include "graph/attention.h"
#include "host/host_ops.h"

namespace graphc {

HostCode full_host_code(int threads) {
  HostCode code = builtin_host_code();
  code.threads = threads;
  code.make_evaluator = [](const std::string& text) -> Evaluator {
    return [function = without_attention(parse_function(text))](const Bindings& symbols,
                                                                const auto& inputs) {
      return evaluate_function(function, symbols, inputs);
    };
  };
  return code;
}

}  // namespace graphc
