#pragma once

#include <string>

#include "driver/explain.h"
#include "driver/style.h"

namespace graphc {

std::string explanation_text(const Explanation& explanation, const Style& style);
std::string explanation_json(const Explanation& explanation);

}  // namespace graphc
