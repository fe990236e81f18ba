/* Runs a bundle that has one float32 input, and prints the start of its first output.
 *
 *     graphc compile samples/mlp --with-weights -o mlp.bundle
 *     cc serve.c $(pkg-config --cflags --libs graphc-runtime) -o serve
 *     ./serve mlp.bundle
 */
#include <graphc/runtime.h>
#include <stdio.h>
#include <stdlib.h>

enum { most_axes = 16, batch = 2, values_shown = 10 };

static void check(graphc_status status) {
  if (status == GRAPHC_OK) return;
  fprintf(stderr, "%s\n", graphc_last_error());
  exit((int)status);
}

static void print_notice(void* stream, const char* message) {
  fprintf(stream, "%s\n", message);
}

/* A float32 tensor of zeros on the host, like `type`. An unknown dim becomes the batch size. */
static DLTensor host_tensor(const DLTensor* type, int64_t* shape, size_t* count) {
  DLTensor tensor = {NULL, {kDLCPU, 0}, type->ndim, {kDLFloat, 32, 1}, shape, NULL, 0};
  *count = 1;
  for (int axis = 0; axis < type->ndim; ++axis) {
    shape[axis] = type->shape[axis] < 0 ? batch : type->shape[axis];
    *count *= (size_t)shape[axis];
  }
  tensor.data = calloc(*count, sizeof(float));
  return tensor;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: serve BUNDLE\n");
    return 2;
  }

  /* One model serves all threads, and each thread has a context. */
  graphc_model_options options = {.size = sizeof(options), .notice = print_notice};
  options.notice_data = stderr;
  graphc_model* model;
  graphc_context* context;
  check(graphc_model_load(argv[1], &options, &model));
  check(graphc_context_create(model, NULL, &context));

  DLTensor type;
  int64_t input_shape[most_axes];
  size_t count;
  check(graphc_model_describe(model, GRAPHC_INPUT, 0, NULL, &type));
  DLTensor input = host_tensor(&type, input_shape, &count);
  for (size_t i = 0; input.data != NULL && i < count; ++i) {
    ((float*)input.data)[i] = (float)(i % 8) / 8;
  }

  /* With no memory given for them, the outputs stay on the GPU, in the context. */
  const DLTensor* inputs[] = {&input};
  check(graphc_run(context, inputs, 1, NULL, 0));
  check(graphc_wait(context));

  int64_t output_shape[most_axes];
  check(graphc_get_tensor(context, GRAPHC_OUTPUT, 0, &type));
  DLTensor output = host_tensor(&type, output_shape, &count);
  check(graphc_copy_tensor(context, GRAPHC_OUTPUT, 0, &output));
  for (size_t i = 0; i < count && i < values_shown; ++i) printf("%.4f\n", ((float*)output.data)[i]);

  free(output.data);
  free(input.data);
  graphc_context_release(context);
  graphc_model_release(model);
  return 0;
}
