#pragma once

namespace graphc::cli {

/// Decides what signals and a shortage of memory do. Only a program may, never a library.
void set_up_process();

}  // namespace graphc::cli
