#include <new>
#include <string>

#include "capi/handles.h"
#include "plan/bundle.h"

namespace graphc::capi {
namespace {

// C has no other place for a message that outlives the call.
thread_local std::string last_error;

graphc_status fail(graphc_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

}  // namespace

graphc_status status_of_exception(const LoadedModel* model) noexcept {
  try {
    try {
      throw;
    } catch (const InternalError& fault) {
      if (model != nullptr && !model->has_checksum) blame_unchecked_bundle(fault);
      throw;
    }
  } catch (const InputError& error) {
    return fail(GRAPHC_BAD_INPUT, error.what());
  } catch (const MachineError& error) {
    return fail(GRAPHC_MACHINE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(GRAPHC_MACHINE_ERROR, "the host is out of memory");
  } catch (const std::exception& error) {
    return fail(GRAPHC_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(GRAPHC_INTERNAL_ERROR, "something threw what is not an exception");
  }
}

}  // namespace graphc::capi

int graphc_api_version() { return GRAPHC_API_VERSION; }

const char* graphc_last_error() { return graphc::capi::last_error.c_str(); }
