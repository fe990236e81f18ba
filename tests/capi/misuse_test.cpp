#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "serving.h"
#include "support/file.h"

namespace graphc::testing {

TEST_CASE_METHOD(Serving, "a bad tensor gives a status that names the cause, and harms nothing") {
  load_shares();
  const Tensor x = counting({3, 4}, 1);
  const GpuTensor input(gpu, x), output(gpu, counting({3, 4}));
  int64_t other_shape[] = {3, 5}, negative[] = {-3, 4}, huge[] = {INT64_MAX, 4}, strides[] = {1, 3};
  const auto refusal = [&](bool of_output, const auto& spoil) {
    DLTensor tensors[] = {input.view, output.view};
    spoil(tensors[of_output]);
    std::string message = failure(run(context, {tensors[0]}, {tensors[1]}));
    CHECK_THAT(message, contains(of_output ? "output 0" : "'x'"));
    require_ok(run(context, {input.view}));
    CHECK(all_close(fetch(context), shares_of(x)));
    CHECK(output.read() == counting({3, 4}));
    return message;
  };
  for (const bool which : {false, true}) {
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.dtype = {kDLInt, 32, 1}; }), contains("int32"));
    refusal(which, [](DLTensor& t) { t.dtype.lanes = 4; });
    CHECK_THAT(refusal(which, [&](DLTensor& t) { t.shape = other_shape; }), contains("[3, 5]"));
    CHECK_THAT(refusal(which, [&](DLTensor& t) { t.shape = negative; }), contains("[-3, 4]"));
    CHECK_THAT(refusal(which, [&](DLTensor& t) { t.shape = huge; }), contains("too many"));
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.ndim = 1; }), contains("float32[3]"));
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.ndim = -1; }), contains("rank"));
    CHECK_THAT(refusal(which, [&](DLTensor& t) { t.strides = strides; }), contains("strides"));
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.data = nullptr; }), contains("null"));
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.shape = nullptr; }), contains("null"));
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.device.device_id = 1; }), contains("GPU 1"));
    CHECK_THAT(refusal(which, [](DLTensor& t) { t.device.device_type = kDLROCM; }),
               contains("type 10"));
  }
}

TEST_CASE_METHOD(Serving, "null pointers and wrong counts give a status") {
  load_shares();
  const DLTensor* nothing = nullptr;
  DLTensor tensor;
  graphc_model* other = nullptr;
  CHECK_THAT(failure(graphc_model_load(nullptr, nullptr, &other)), contains("`bundle` is a null"));
  CHECK_THAT(failure(graphc_context_create(model, nullptr, nullptr)), contains("null"));
  CHECK_THAT(failure(graphc_wait(nullptr)), contains("`context` is a null"));
  CHECK_THAT(failure(graphc_run(context, nullptr, 1, nullptr, 0)), contains("`inputs` is a null"));
  CHECK_THAT(failure(graphc_run(context, &nothing, 1, nullptr, 0)), contains("input 0 ('x')"));
  CHECK_THAT(failure(run(context, {})), contains("has 1 input, not 0"));
  CHECK_THAT(failure(graphc_get_tensor(context, GRAPHC_OUTPUT, 0, &tensor)), contains("no result"));
  CHECK_THAT(failure(graphc_model_describe(model, GRAPHC_OUTPUT, 1, nullptr, nullptr)),
             contains("the model has 1"));
  options.size = 0;
  CHECK_THAT(failure(try_load(scratch / "bundle")), contains("sizeof"));
  options = {.size = sizeof(options), .gpu = 3};
  CHECK_THAT(failure(try_load(scratch / "bundle"), GRAPHC_MACHINE_ERROR), contains("GPU number 3"));
}

TEST_CASE_METHOD(Serving, "odd alignment, host strides and an output over its input all work") {
  load_shares();
  const Tensor x = counting({6, 4}, 1);
  for (int repeat = 0; repeat < 3; ++repeat) {
    const GpuTensor input(gpu, x, 4), output(gpu, x, 12), both(gpu, x);
    require_ok(run(context, {input.view}, {output.view}));
    require_ok(run(context, {both.view}, {both.view}));
    const Tensor on_cpu = x;  // NOLINT(performance-unnecessary-copy-initialization): run writes it
    require_ok(run(context, {on_host(on_cpu)}, {on_host(on_cpu)}));
    require_ok(graphc_wait(context));
    for (const Tensor& result : {output.read(), both.read(), on_cpu}) {
      CHECK(all_close(result, shares_of(x)));
    }
  }

  Tensor transposed = x;
  for (int64_t i = 0; i < 24; ++i) transposed.set_real(i % 4 * 6 + i / 4, x.real_at(i));
  int64_t strides[] = {1, 6};
  DLTensor strided = on_host(transposed);
  strided.strides = strides;
  require_ok(run(context, {strided}));
  CHECK(all_close(fetch(context), shares_of(x)));
}

TEST_CASE_METHOD(Serving, "when the GPU's memory runs out, the context still works") {
  load_shares();
  const Tensor small = counting({2, 4}, 1), large = counting({4096, 4}, 1);
  int failures = 0;
  // Each allocation of the run is the one that fails in turn.
  for (int64_t room = 20000; room < 600000; room += 30000) {
    const ContextHandle fresh = new_context();
    fake_limit_memory(fake_count("bytes") + room);
    const graphc_status status = run(fresh.get(), {on_host(large)});
    if (status == GRAPHC_OK) {
      CHECK(all_close(fetch(fresh.get()), shares_of(large)));
      break;
    }
    ++failures;
    CHECK_THAT(failure(status, GRAPHC_MACHINE_ERROR), contains("out of memory"));
    require_ok(run(fresh.get(), {on_host(small)}));
    CHECK(all_close(fetch(fresh.get()), shares_of(small)));
  }
  CHECK(failures >= 5);
}

TEST_CASE_METHOD(Serving, "a damaged bundle or wrong weights give a status, and leak nothing") {
  const std::string bundle = compile(source_path("samples/mlp"), {"--with-weights"});
  const auto refusal_after = [&](const std::string& file, const auto& spoil) {
    const std::string whole = read_file(bundle + "/" + file);
    std::string damaged = whole;
    spoil(damaged);
    write_file_atomically(bundle + "/" + file, damaged);
    std::string message = failure(try_load(bundle));
    write_file_atomically(bundle + "/" + file, whole);
    CHECK(model == nullptr);
    return message;
  };
  CHECK_THAT(refusal_after("graphc.weights", [](std::string& bytes) { bytes[500] ^= 1; }),
             contains("graphc.weights: it is damaged"));
  CHECK_THAT(refusal_after("plan.json", [](std::string& text) { text.resize(900); }),
             contains("plan.json"));
  CHECK_THAT(refusal_after("plan.json",
                           [](std::string& text) { ++text[text.find("\"threads\": [") + 12]; }),
             contains("its own checksum"));

  const std::string others = source_path("samples/resnet/model.pdiparams");
  options.weights = others.c_str();
  CHECK_THAT(failure(try_load(bundle)), contains("model.pdiparams"));
  options.weights = nullptr;
  fake_limit_memory(5000);
  CHECK_THAT(failure(try_load(bundle), GRAPHC_MACHINE_ERROR), contains("out of memory"));
  CHECK(fake_count("bytes") == 0);
  fake_limit_memory(INT64_MAX);

  compile(source_path("samples/mlp"));
  CHECK_FALSE(std::filesystem::exists(bundle + "/graphc.weights"));
  CHECK_THAT(failure(try_load(bundle)), contains("--with-weights"));
  const std::string own = source_path("samples/mlp/model.pdiparams");
  options.weights = own.c_str();
  load(bundle);
  const Tensor x = sample_tensor("mlp/inputs/x.npy");
  require_ok(run(context, {on_host(x)}));
  CHECK(all_close(fetch(context), sample_tensor("mlp/expected/output_0.npy")));
}

TEST_CASE_METHOD(Serving, "writing over the weights' file changes no run of a loaded model") {
  // The one trains, and the other's convolutions run on the CPU.
  const std::string sample = GENERATE("add_relu_train", "resnet");
  const ScopedVariable absent("GRAPHC_CUDNN", scratch / "libcudnn.so.9");
  const std::string bundle =
      compile(source_path("samples/" + sample), {"--with-weights", "--products", "library"});
  load(bundle);
  const std::string file = bundle + "/graphc.weights";
  const std::string zeros(std::filesystem::file_size(file), '\0');
  std::ofstream(file) << zeros;

  const Tensor x =
      sample_tensor(sample + (sample == "resnet" ? "/inputs/image.npy" : "/inputs/x.npy"));
  require_ok(run(context, {on_host(x)}));
  const Tensor result = fetch(context);
  Tensor expected = sample_tensor(sample + "/expected/output_0.npy");
  expected.dims = result.dims;  // Of a training step's losses, the first.
  CHECK(all_close(result, expected));
}

TEST_CASE_METHOD(Serving, "a clone outlives its context and its model") {
  load_shares();
  const Tensor x = counting({3, 4}, 1);
  require_ok(run(context, {on_host(x)}));
  DLManagedTensor* clone = nullptr;
  require_ok(graphc_clone_tensor(context, GRAPHC_OUTPUT, 0, &clone));
  load_shares();
  require_ok(run(context, {clone->dl_tensor}));
  CHECK(all_close(fetch(context), shares_of(shares_of(x))));
  const int64_t in_use = fake_count("bytes");
  clone->deleter(clone);
  CHECK(fake_count("bytes") == in_use - 48);
}

TEST_CASE_METHOD(Serving, "the caller can supply an op that graphc lacks") {
  PirWriter pir;
  const PirWriter::Value doubled = pir.scale(pir.input("x", {-1}), 2);
  pir.output(pir.scale(pir.op("keep_above", {doubled}, {{"least", int64_t{3}}}), 10));
  const std::string bundle = compile(pir.save(scratch / "custom.json"));
  CHECK_THAT(failure(try_load(bundle)), contains("cannot execute keep_above"));

  std::string attributes;
  const graphc_op op{"keep_above",
                     [](void* seen, const graphc_op_call* call) -> const char* {
                       *static_cast<std::string*>(seen) = call->attributes;
                       const auto* first = static_cast<const float*>(call->inputs[0].data);
                       std::vector<float> kept(first, first + call->inputs[0].shape[0]);
                       std::erase_if(kept, [](float value) { return value <= 3; });
                       const int64_t count = std::ssize(kept);
                       if (count == 0) return "nothing is left";
                       void* result = call->allocate(call, 0, call->results[0].dtype, 1, &count);
                       std::copy(kept.begin(), kept.end(), static_cast<float*>(result));
                       return nullptr;
                     },
                     &attributes};
  options.ops = &op;
  options.op_count = 1;
  load(bundle);
  const Tensor few = counting({2}), more = counting({3});
  CHECK_THAT(failure(run(context, {on_host(few)})),
             contains("keep_above") && contains("nothing is left"));
  require_ok(run(context, {on_host(more)}));
  CHECK(fetch(context) == counting({1}, 40));
  CHECK_THAT(attributes, contains(R"("least": {"int": 3})"));
}

TEST_CASE_METHOD(Serving, "a complex output is copied to the host or the GPU") {
  PirWriter pir;
  pir.output(pir.op("pair_up", {pir.input("x", {3, 2})}, {}, {{3}, "float64"}));
  std::string program = pir.text();
  for (size_t at = 0; (at = program.find("t_f64")) != std::string::npos;) program[at + 2] = 'c';
  write_file_atomically(scratch / "complex.json", program);

  static constexpr DLDataType complex64{kDLComplex, 64, 1};
  const graphc_op op{"pair_up", [](void*, const graphc_op_call* call) -> const char* {
                       void* result = call->allocate(call, 0, complex64, 1, call->results[0].shape);
                       std::memcpy(result, call->inputs[0].data, 6 * sizeof(float));
                       return nullptr;
                     }};
  options.ops = &op;
  options.op_count = 1;
  load(compile(scratch / "complex.json"));
  const Tensor x = counting({3, 2}, 1), on_cpu = counting({3, 2}, 50);
  const GpuTensor on_gpu(gpu, on_cpu);
  require_ok(run(context, {on_host(x)}));
  for (DLTensor destination : {on_host(on_cpu), on_gpu.view}) {
    destination.ndim = 1;
    CHECK_THAT(failure(graphc_copy_tensor(context, GRAPHC_OUTPUT, 0, &destination)),
               contains("type 5 with 64 bits"));
    destination.dtype = complex64;
    require_ok(graphc_copy_tensor(context, GRAPHC_OUTPUT, 0, &destination));
  }
  CHECK(on_cpu == x);
  CHECK(on_gpu.read() == x);
}

TEST_CASE_METHOD(Serving, "a complex weight is refused, and never passed on without its data") {
  const std::string program = R"({"base_code":{"magic":"pir","trainable":false,"version":4},
    "program":{"regions":[{"#":"region_0","blocks":[{"#":"block_0","args":[],"ops":[
      {"#":"p","A":[0,1,1,"w"],
       "O":{"%":1,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_c64"},[],"NCHW",[],0]}}},
      {"#":"1.angle_of","A":[],"I":[{"%":1}],
       "O":[{"%":2,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[],"NCHW",[],0]}}]},
      {"#":"1.fetch","I":[{"%":2}],"O":[],
       "A":[{"AT":{"#":"0.a_str","D":"out"},"N":"name"},{"AT":{"#":"0.a_i32","D":0},"N":"col"}]}
    ]}]}]}})";
  write_file_atomically(scratch / "complex.json", program);
  // A record's empty header, a description of two bytes that says complex64, and one element.
  const std::string weights = scratch / "w.pdiparams";
  write_file_atomically(
      weights, std::string(16, '\0') + std::string("\2\0\0\0\x08\x17", 6) + std::string(8, '\1'));
  const graphc_op op{"angle_of", [](void*, const graphc_op_call*) { return "it was called"; }};
  options = {.size = sizeof(options), .weights = weights.c_str(), .ops = &op, .op_count = 1};
  load(compile(scratch / "complex.json"));
  CHECK_THAT(failure(run(context, {})), contains("cannot load a complex weight"));
}

}  // namespace graphc::testing
