/* graphc's runtime: loads a bundle once, and runs it many times. Installed as <graphc/runtime.h>.
 *
 * A model is immutable, and any number of threads may share it. A context holds what runs need,
 * and serves one thread at a time. No call throws, prints, exits or installs a signal handler. */
#ifndef GRAPHC_RUNTIME_H
#define GRAPHC_RUNTIME_H

/* NOLINTBEGIN: this is C. */
#include <stddef.h>
#include <stdint.h>

#if defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif
#ifndef DLPACK_DLPACK_H_
#include "dlpack.h"
#endif

#define GRAPHC_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Rises whenever something is added. Nothing is ever changed or removed. */
#define GRAPHC_API_VERSION 1
GRAPHC_API int graphc_api_version(void);

/* The numbers are the command line's exit codes. */
typedef enum graphc_status {
  GRAPHC_OK = 0,
  GRAPHC_BAD_INPUT = 2,     /* An argument, a tensor, an index in a tensor, or the bundle. */
  GRAPHC_MACHINE_ERROR = 3, /* No GPU, too old a driver, or too little memory. */
  GRAPHC_INTERNAL_ERROR = 70
} graphc_status;

/* Why this thread's latest failing call failed. Never null; valid until its next failure. */
GRAPHC_API const char* graphc_last_error(void);

typedef struct graphc_model graphc_model;
typedef struct graphc_context graphc_context;

/* ---- Ops that graphc lacks ---- */

/* One run of an op. All its tensors are dense, on the host, and valid only during the call. */
typedef struct graphc_op_call {
  const char* name;
  const char* attributes; /* A JSON object, as in a bundle's `call` step. */
  int32_t op;             /* An index into the bundle's `ops`, or -1. */
  /* The op's operands in order, with lists flattened and absent operands left out. */
  const DLTensor* inputs;
  size_t input_count;
  /* What the program declares of each result. There is no data; a dim of -1 is the op's to choose,
   * and so is a dtype of 0 bits, which stands for a type such as complex64. */
  const DLTensor* results;
  size_t result_count;
  /* Call this once for each result, and fill the memory that it returns. Null means failure. */
  void* (*allocate)(const struct graphc_op_call* call, size_t result, DLDataType dtype, int ndim,
                    const int64_t* shape);
  void* internal;
} graphc_op_call;

/* Returns null on success, or else a message that stays valid until the function is next called.
 * It is called on the thread that calls graphc_run. */
typedef const char* (*graphc_op_function)(void* user_data, const graphc_op_call* call);

typedef struct graphc_op {
  const char* name; /* Such as "stft". Null stands for every op that nothing else serves. */
  graphc_op_function function;
  void* user_data;
} graphc_op;

/* ---- Models ---- */

/* Zero it, and set `size` to its sizeof. */
typedef struct graphc_model_options {
  size_t size;
  int gpu;             /* The CUDA ordinal. graphc uses that GPU's primary context. */
  const char* weights; /* A .pdiparams file, in place of any that the bundle holds. */
  const graphc_op* ops;
  size_t op_count;
  /* Hears, once, of anything that makes runs slow, such as a missing cuBLAS. */
  void (*notice)(void* user_data, const char* message);
  void* notice_data;
} graphc_model_options;

/* `bundle` is the bundle's folder. `options` may be null. No run reads the weights' file, but it
 * stays mapped, and a parameter that you ask for may come from it. Replace it only by a rename. */
GRAPHC_API graphc_status graphc_model_load(const char* bundle, const graphc_model_options* options,
                                           graphc_model** model);
/* The model lives on while any of its contexts does. Null is allowed. */
GRAPHC_API void graphc_model_release(graphc_model* model);

typedef enum graphc_role {
  GRAPHC_INPUT = 0,
  GRAPHC_OUTPUT = 1,
  GRAPHC_PARAMETER = 2,
  GRAPHC_UPDATED_INPUT = 3 /* What the program wrote over the input of the same name. */
} graphc_role;

GRAPHC_API size_t graphc_model_count(const graphc_model* model, graphc_role role);
/* Gives a tensor's name, and its dtype and shape with -1 for an unknown dim. They live as long as
 * the model. Either pointer may be null. A bool has DLPack's code 6 and 8 bits. */
GRAPHC_API graphc_status graphc_model_describe(const graphc_model* model, graphc_role role,
                                               size_t index, const char** name, DLTensor* type);

/* ---- Contexts ---- */

/* Zero it, and set `size` to its sizeof. */
typedef struct graphc_context_options {
  size_t size;
  /* The CUstream or cudaStream_t that gets all the work; CU_STREAM_LEGACY is the default stream.
   * It must outlive the context. With null, the context makes a stream of its own, which is ordered
   * with the default stream. */
  void* stream;
  uint64_t seed; /* For the program's random ops. */
} graphc_context_options;

/* Parameters that the program updates start from the model's, and belong to the context. */
GRAPHC_API graphc_status graphc_context_create(const graphc_model* model,
                                               const graphc_context_options* options,
                                               graphc_context** context);
/* Waits for its work first. Null is allowed. */
GRAPHC_API void graphc_context_release(graphc_context* context);
GRAPHC_API void* graphc_context_stream(const graphc_context* context);

/* Enqueues one run. Tensors are on the host or on the model's GPU, and their memory is borrowed
 * until graphc_wait returns. Inputs are only read, unless one is also given as an output.
 *
 * `outputs` is null, or has an entry for each output: the memory to write it to, or null to leave
 * it with the context. A tensor on the GPU must be dense and row-major. */
GRAPHC_API graphc_status graphc_run(graphc_context* context, const DLTensor* const* inputs,
                                    size_t input_count, const DLTensor* const* outputs,
                                    size_t output_count);
/* Waits for all that the context has enqueued, and returns what went wrong on the device. After a
 * failure the outputs mean nothing, and the parameters are as they were before the failed run. */
GRAPHC_API graphc_status graphc_wait(graphc_context* context);

/* The next three give an output or an updated input of the latest run, or a parameter. They may
 * read an output from the memory that the run was given for it, so that must still hold it. One of
 * a type such as complex64 is lent and cloned on the host. */

/* Lends it until the next run. It is on the GPU, in the order of the context's stream. */
GRAPHC_API graphc_status graphc_get_tensor(graphc_context* context, graphc_role role, size_t index,
                                           DLTensor* tensor);
/* Copies it to a tensor of the same type and shape, and waits. */
GRAPHC_API graphc_status graphc_copy_tensor(graphc_context* context, graphc_role role, size_t index,
                                            const DLTensor* destination);
/* Copies it to new memory on the GPU, and waits. The caller owns the copy, which may outlive the
 * context and the model. Call its deleter, from any thread, once no work uses it. */
GRAPHC_API graphc_status graphc_clone_tensor(graphc_context* context, graphc_role role,
                                             size_t index, DLManagedTensor** clone);

typedef enum graphc_counter {
  GRAPHC_RUNS = 0,
  GRAPHC_INSTANCES_PREPARED = 1,
  GRAPHC_KERNEL_LAUNCHES = 2, /* Those inside CUDA graphs too. */
  GRAPHC_GRAPH_LAUNCHES = 3,
  GRAPHC_HOST_STEPS = 4,
  GRAPHC_DEVICE_ALLOCATIONS = 5,
  GRAPHC_ARENA_BYTES = 6,
  GRAPHC_DEVICE_BYTES = 7 /* All that the context holds now. The model's weights are apart. */
} graphc_counter;

/* -1 for a counter that this library does not have. */
GRAPHC_API int64_t graphc_context_counter(const graphc_context* context, graphc_counter counter);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
