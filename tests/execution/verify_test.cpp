#include "check/emulator_device.h"
#include "driver/execution/verify_program.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {
namespace {

/// A GPU on which the first element of every result comes out wrong, or that crashes.
class FaultyDevice final : public Device {
public:
  explicit FaultyDevice(bool crashes = false) : crashes_(crashes) {}

  std::string name() const override { return "faulty"; }
  std::optional<std::string> arch() const override { return "sm_90"; }
  DeviceAddress allocate(uint64_t bytes) override { return sound_->allocate(bytes); }
  void free(DeviceAddress buffer) override { sound_->free(buffer); }
  void recycle(DeviceAddress buffer, uint64_t bytes) override { sound_->recycle(buffer, bytes); }
  void upload(DeviceAddress to, const void* from, uint64_t bytes) override {
    sound_->upload(to, from, bytes);
  }
  void download(void* to, DeviceAddress from, uint64_t bytes) override {
    sound_->download(to, from, bytes);
    static_cast<float*>(to)[0] += 1;
  }
  void copy(DeviceAddress to, DeviceAddress from, uint64_t bytes) override {
    sound_->copy(to, from, bytes);
  }
  DeviceKernel load(const KernelImage& image) override { return sound_->load(image); }
  void launch(DeviceKernel kernel, const DeviceLaunch& launch) override {
    if (crashes_) throw InternalError("an illegal memory access was encountered");
    sound_->launch(kernel, launch);
  }
  void synchronize() override {}
  std::optional<double> time(const std::function<void()>&) override { return std::nullopt; }
  uint64_t cache_bytes() const override { return 0; }

private:
  bool crashes_;
  std::unique_ptr<Device> sound_ = make_emulator_device();
};

VerifyReport verify_on_faulty_device(const std::string& model, const ScratchFolder& scratch,
                                     uint64_t seed) {
  Options options;
  options.cache.enabled = false;
  options.run.seed = seed;
  BuildLog log;
  return verify_program(model, scratch / "failures", {std::make_unique<FaultyDevice>(), "cuda"},
                        options, log, [](int, int) {});
}

}  // namespace

TEST_CASE("verify passes every variant of the samples' kernels") {
  const std::string sample =
      GENERATE("add_relu", "mlp", "resnet", "llama", "cnn_train", "llama_train");
  CAPTURE(sample);
  const JsonDocument report(graphc_output({"verify", source_path("samples/" + sample), "--json"}));
  CHECK(report["passed"].boolean());
  CHECK(length_of(report["kernels"]) > 0);
  for (const JsonValue kernel : report["kernels"]) {
    CAPTURE(std::string(kernel["key"].text()));
    CHECK(kernel["sites_not_reached"].integer() == 0);
    CHECK(length_of(kernel["variants_not_reached"]) == 0);
    CHECK(kernel["judged_fraction"].real() > 0.5);
  }
}

TEST_CASE("a failure comes with a reproducer and the ops to deny") {
  const ScratchFolder scratch;
  PirWriter pir;
  pir.output(pir.op("tanh", {pir.op("add", {pir.input("x", {-1, 6}), pir.input("y", {6})})}));
  const std::string model = pir.save(scratch / "model.json");

  const VerifyReport report = verify_on_faulty_device(model, scratch, 5);
  REQUIRE(report.failures() == 1);
  const VerifyReport::Kernel& kernel = report.kernels[0];
  CHECK_THAT(to_text(report, Style()),
             contains("the worst, at [0, 0]") && contains("graphc verify " + kernel.reproducer) &&
                 contains("--deny-ops 'add;tanh'") && contains("1 of 1 kernels failed"));
  CHECK_FALSE(JsonDocument(to_json(report))["passed"].boolean());

  const VerifyReport again = verify_on_faulty_device(kernel.reproducer, scratch, 0);
  REQUIRE(again.failures() == 1);
  const auto values_in = [](const std::string& fault) { return fault.substr(fault.find("], is")); };
  CHECK(again.kernels[0].sizes == kernel.sizes);
  CHECK(values_in(again.kernels[0].verdict.failure->fault) ==
        values_in(kernel.verdict.failure->fault));

  CHECK_THAT(graphc_output({"verify", kernel.reproducer}), contains("1 of 1 kernels passed"));
  CHECK_THAT(graphc_output({"verify", model, "--deny-ops", kernel.deny_ops}), contains("0 of 0"));
}

TEST_CASE("after a fault on a GPU the other kernels are listed as not run") {
  const ScratchFolder scratch;
  Options options;
  options.cache.enabled = false;
  options.architectures = {"sm_80", "sm_90"};
  options.architectures_given = true;
  BuildLog log;
  const VerifyReport report =
      verify_program(source_path("samples/mlp"), scratch.path(),
                     {std::make_unique<FaultyDevice>(true), "cuda"}, options, log, [](int, int) {});
  REQUIRE(report.kernels.size() > 1);
  CHECK(report.failures() == 1);
  CHECK(report.count(VerifyReport::Status::not_run) == static_cast<int>(report.kernels.size()) - 1);
  CHECK_THAT(to_text(report, Style()), contains("illegal memory access") && contains("not run") &&
                                           contains("not checked on this GPU: sm_80"));
  const JsonDocument json(to_json(report));
  CHECK(json["kernels"].at(1)["status"].text() == "not_run");
  CHECK_FALSE(json["kernels"].at(1)["passed"].boolean());
}

TEST_CASE("a kernel that cannot be judged has not passed, and fails --strict") {
  const ScratchFolder scratch;
  write_file_atomically(scratch / "wild.key",
                        "%0 = input : float32[99]\n%1 = exp %0 : float32[99]\n"
                        "%2 = constant 1e9 : float32[99]\n%3 = mul %1 %2 : float32[99]\n"
                        "%4 = sin %3 : float32[99]\nreturn %4\n");
  CHECK_THAT(graphc_output({"verify", scratch / "wild.key"}),
             contains("0 of 1 kernels passed, 1 partly checked"));
  CHECK(run_graphc({"verify", scratch / "wild.key", "--strict"}).exit_code == 1);
  CHECK(run_graphc({"verify", source_path("samples/add_relu"), "--strict"}).exit_code == 0);
}

TEST_CASE("verify checks each architecture") {
  const JsonDocument report(graphc_output(
      {"verify", source_path("samples/add_relu"), "--arch", "sm_80", "--arch", "sm_90", "--json"}));
  CHECK(report["kernels"].at(0)["arch"].text() == "sm_80");
  CHECK(report["kernels"].at(1)["arch"].text() == "sm_90");
}

TEST_CASE("a damaged key file is bad input") {
  const ScratchFolder scratch;
  const std::string text =
      GENERATE("%0 = input : float32[S0]\n%1 = neg %5 : float32[S0]\nreturn %1\n",
               "# sizes: S7=3\n%0 = input : float32[S0]\n%1 = neg %0 : float32[S0]\nreturn %1\n",
               "# sizes: S0=-3\n%0 = input : float32[S0]\n%1 = neg %0 : float32[S0]\nreturn %1\n");
  write_file_atomically(scratch / "bad.key", text);
  const ProcessResult result = run_graphc({"verify", scratch / "bad.key"});
  CHECK(result.exit_code == 2);
  CHECK_THAT(result.err, contains("bad.key"));
}

}  // namespace graphc::testing
