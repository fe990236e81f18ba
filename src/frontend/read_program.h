#pragma once

#include "frontend/model_file.h"
#include "program/program.h"

namespace graphc {

/// Parses PIR JSON or a ProgramDesc, whichever the bytes hold. Throws InputError, with the file,
/// the place and the cause.
Program read_program(const ModelFile& file);

}  // namespace graphc
