// The plugin's entry points. The host gets one factory when it loads the library, and from that a
// provider for each of its sessions. Functions that the host can do without are left null.
#include <limits>
#include <utility>

#include "claims.hpp"
#include "kernel.hpp"
#include "options.hpp"
#include "tail.hpp"
#include "translation.hpp"

namespace winnow::in_onnxruntime {
namespace {

constexpr const char* kName = "WinnowExecutionProvider";

Context make_context(std::int32_t threads) {
  winnow_context_options options{};
  options.struct_size = sizeof options;
  options.threads = threads;
  // The host sets no limit, and a model that runs without the plugin must run with it.
  options.memory_limit = std::numeric_limits<std::int64_t>::max();
  // Each run brings the host's pool. Anything else stays on its thread, so none is ever started.
  options.parallel_for.run = [](void*, std::size_t, void (*)(void*, std::size_t), void*) {};
  return Context(options);
}

class Provider : public OrtEp {
 public:
  Provider(const OrtApi& api, const Options& options)
      : OrtEp{},
        api_(api),
        provider_api_(*api.GetEpApi()),
        claims_tail_(options.claims_tail),
        context_(make_context(options.threads)),
        registry_(ask<OrtKernelRegistry*>(provider_api_.CreateKernelRegistry),
                  provider_api_.ReleaseKernelRegistry) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEp*) noexcept { return kName; };
    GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
      auto& provider = *static_cast<Provider*>(self);
      return status_of(provider.api_, [&] { provider.claim(graph, claims); });
    };
    Compile = [](OrtEp* self, const OrtGraph**, const OrtNode** fused, std::size_t count,
                 OrtNodeComputeInfo** compiled, OrtNode**) noexcept {
      auto& provider = *static_cast<Provider*>(self);
      return status_of(provider.api_, [&] {
        for (std::size_t i = 0; i < count; ++i) compiled[i] = provider.compile(fused[i]);
      });
    };
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** compiled,
                                 std::size_t count) noexcept {
      for (std::size_t i = 0; i < count; ++i) release_tail(compiled[i]);
    };
    GetKernelRegistry = [](OrtEp* self, const OrtKernelRegistry** registry) noexcept -> OrtStatus* {
      *registry = static_cast<Provider*>(self)->registry_.get();
      return nullptr;
    };
    for (const char* type : kOperators) register_kernel(type);
  }

 private:
  // The host asks about each subgraph too, but only the main graph has a tail.
  void claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) {
    if (!claims_tail_ || ask<const OrtNode*>(api_.Graph_GetParentNode, graph) != nullptr) {
      return claim_nodes(api_, graph, {}, claims);
    }
    tail_ = find_tail(api_, context_, graph);
    claim_nodes(api_, graph, tail_ ? tail_->nodes : std::vector<const OrtNode*>(), claims);
  }

  OrtNodeComputeInfo* compile(const OrtNode* fused) {
    std::optional<Tail> tail = std::exchange(tail_, std::nullopt);
    if (!tail) throw Error(WINNOW_INTERNAL_ERROR, "the host asks for a tail that was not claimed");
    return compile_tail(api_, context_, std::move(*tail), fused);
  }

  // A kernel without type constraints matches every type; claim_nodes picks Winnow's.
  void register_kernel(const char* type) {
    const OrtEpApi& api = provider_api_;
    const Owned<OrtKernelDefBuilder> builder(ask<OrtKernelDefBuilder*>(api.CreateKernelDefBuilder),
                                             api.ReleaseKernelDefBuilder);
    check(api.KernelDefBuilder_SetOperatorType(builder.get(), type));
    check(api.KernelDefBuilder_SetDomain(builder.get(), ""));
    check(api.KernelDefBuilder_SetSinceVersion(builder.get(),
                                               static_cast<int>(from_onnx::first_opset(type)),
                                               static_cast<int>(from_onnx::kNewestOpset)));
    check(api.KernelDefBuilder_SetExecutionProvider(builder.get(), kName));
    const Owned<OrtKernelDef> definition(
        ask<OrtKernelDef*>(api.KernelDefBuilder_Build, builder.get()), api.ReleaseKernelDef);
    check(api.KernelRegistry_AddKernel(registry_.get(), definition.get(), make_kernel, this));
  }

  static OrtStatus* make_kernel(void* self, const OrtKernelInfo* info,
                                OrtKernelImpl** kernel) noexcept {
    const Provider& provider = *static_cast<const Provider*>(self);
    return status_of(provider.api_,
                     [&] { *kernel = create_kernel(provider.api_, provider.context_, info); });
  }

  const OrtApi& api_;
  const OrtEpApi& provider_api_;
  bool claims_tail_;
  Context context_;
  // The tail that was claimed last, until the host has it compiled.
  std::optional<Tail> tail_;
  Owned<OrtKernelRegistry> registry_;
};

class Factory : public OrtEpFactory {
 public:
  explicit Factory(const OrtApi& api) : OrtEpFactory{}, api_(api) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEpFactory*) noexcept { return kName; };
    GetVendor = [](const OrtEpFactory*) noexcept { return "Winnow"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return std::uint32_t{0}; };
    GetVersion = [](const OrtEpFactory*) noexcept { return winnow_version(); };
    GetSupportedDevices = offer_cpu;
    CreateEp = create_provider;
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
      delete static_cast<Provider*>(provider);
    };
    // Tensors stay in the host's memory, but it calls these two unasked.
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
    CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
      *transfer = nullptr;
      return nullptr;
    };
  }

 private:
  static OrtStatus* offer_cpu(OrtEpFactory* self, const OrtHardwareDevice* const* devices,
                              std::size_t device_count, OrtEpDevice** offers, std::size_t capacity,
                              std::size_t* offer_count) noexcept {
    const OrtApi& api = static_cast<Factory*>(self)->api_;
    *offer_count = 0;
    for (std::size_t i = 0; i < device_count && capacity > 0; ++i) {
      if (api.HardwareDevice_Type(devices[i]) != OrtHardwareDeviceType_CPU) continue;
      OrtStatus* status =
          api.GetEpApi()->CreateEpDevice(self, devices[i], nullptr, nullptr, offers);
      if (status == nullptr) *offer_count = 1;
      return status;
    }
    return nullptr;
  }

  static OrtStatus* create_provider(OrtEpFactory* self, const OrtHardwareDevice* const* /*devices*/,
                                    const OrtKeyValuePairs* const* /*metadata*/,
                                    std::size_t /*device_count*/, const OrtSessionOptions* options,
                                    const OrtLogger* /*logger*/, OrtEp** provider) noexcept {
    const OrtApi& api = static_cast<Factory*>(self)->api_;
    return status_of(api, [&] { *provider = new Provider(api, read_options(api, options)); });
  }

  const OrtApi& api_;
};

}  // namespace
}  // namespace winnow::in_onnxruntime

// NOLINTBEGIN(readability-identifier-naming): the host looks these up by name.
extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(
    const char* /*registration_name*/, const OrtApiBase* host, const OrtLogger* /*logger*/,
    OrtEpFactory** factories, std::size_t capacity, std::size_t* count) noexcept {
  using namespace winnow::in_onnxruntime;
  *count = 0;
  const OrtApi* api = host->GetApi(kApiVersion);
  if (api == nullptr) {
    return host->GetApi(1)->CreateStatus(ORT_FAIL, "Winnow needs ONNX Runtime 1.24 or later");
  }
  return status_of(*api, [&] {
    if (capacity == 0) return;
    factories[0] = new Factory(*api);
    *count = 1;
  });
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(
    OrtEpFactory* factory) noexcept {
  delete static_cast<winnow::in_onnxruntime::Factory*>(factory);
  return nullptr;
}
// NOLINTEND(readability-identifier-naming)
