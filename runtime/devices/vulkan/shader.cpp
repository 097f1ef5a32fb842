#include "runtime/devices/vulkan/shader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "codegen/spirv/tools.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::runtime::vulkan {
namespace {

namespace spirv = codegen::spirv;

/// In a binary, each module follows a line with its size.
class Modules final : public Program {
 public:
  Modules(Context context, std::vector<std::string> modules)
      : context_(std::move(context)), modules_(std::move(modules)) {}

  [[nodiscard]] std::string binary() const override {
    std::string binary;
    for (const std::string& module : modules_) binary += std::to_string(module.size()) + "\n" + module;
    return binary;
  }

  [[nodiscard]] std::unique_ptr<DeviceKernel> kernel(size_t position,
                                                     const kir::Kernel& source) const override {
    if (position >= modules_.size()) fail("bad-spirv", "a program lacks the SPIR-V module of a kernel");
    return std::make_unique<Shader>(context_, modules_[position], source);
  }

 private:
  Context context_;
  std::vector<std::string> modules_;
};

Shared<VkDescriptorSetLayout> make_set_layout(const Context& context, const kir::Kernel& source) {
  const auto buffers = std::ranges::count(source.memories, kir::Space::buffer, &kir::Memory::space);
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (uint32_t binding = 0; binding < spirv::binding::first_buffer + buffers; ++binding) {
    const bool is_uniform = binding == spirv::binding::scalars;
    bindings.push_back({binding,
                        is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                        VK_SHADER_STAGE_COMPUTE_BIT});
  }
  return context.make(vk().vkCreateDescriptorSetLayout, vk().vkDestroyDescriptorSetLayout,
                      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                       .bindingCount = static_cast<uint32_t>(bindings.size()),
                       .pBindings = bindings.data()});
}

std::string contents_of(VkDevice device, VkPipelineCache cache) {
  size_t size = 0;
  if (vk().vkGetPipelineCacheData(device, cache, &size, nullptr) != VK_SUCCESS) return {};
  std::string contents(size, '\0');
  return vk().vkGetPipelineCacheData(device, cache, &size, contents.data()) == VK_SUCCESS ? contents : "";
}

}  // namespace

Shader::Shader(Context context, std::string_view module, const kir::Kernel& source)
    : set_layout(make_set_layout(context, source)),
      table_items(spirv::table_items(source)),
      context_(std::move(context)),
      hash_(kir::hash_bytes(module)) {
  const VkPushConstantRange first_group = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 3 * sizeof(uint32_t)};
  const VkDescriptorSetLayout set = set_layout.get();
  layout = context_.make(vk().vkCreatePipelineLayout, vk().vkDestroyPipelineLayout,
                         {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                          .setLayoutCount = 1,
                          .pSetLayouts = &set,
                          .pushConstantRangeCount = 1,
                          .pPushConstantRanges = &first_group});
  spirv::Words words(module.size() / sizeof(uint32_t));
  std::memcpy(words.data(), module.data(), module.size());
  module_ = context_.make(vk().vkCreateShaderModule, vk().vkDestroyShaderModule,
                          {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                           .codeSize = module.size(),
                           .pCode = words.data()});
}

const Shared<VkPipeline>& Shader::pipeline(const std::array<int, 3>& group_size) const {
  Shared<VkPipeline>& pipeline = pipelines_[group_size];
  if (!pipeline) pipeline = compile(group_size);
  return pipeline;
}

Shared<VkPipeline> Shader::compile(const std::array<int, 3>& group_size) const {
  const DiskCache disk;
  const CacheKey key =
      kir::hash_bytes(fmt::format("pipeline\n{}\n{} {} {} {}", context_.adapter().identity,
                                  kir::to_hex(hash_), group_size[0], group_size[1], group_size[2]));
  const std::string stored = disk.read(key).value_or("");
  const Shared<VkPipelineCache> cache = context_.make(vk().vkCreatePipelineCache, vk().vkDestroyPipelineCache,
                                                      {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                                       .initialDataSize = stored.size(),
                                                       .pInitialData = stored.data()});

  constexpr uint32_t size = sizeof(int);
  constexpr std::array<VkSpecializationMapEntry, 3> extents = {
      {{0, 0, size}, {1, size, size}, {2, 2 * size, size}}};
  const VkSpecializationInfo constants = {extents.size(), extents.data(), sizeof group_size,
                                          group_size.data()};
  const std::string entry_point = spirv::entry_point(0);
  const VkComputePipelineCreateInfo request = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module_.get(),
                .pName = entry_point.c_str(),
                .pSpecializationInfo = &constants},
      .layout = layout.get()};
  VkPipeline handle = VK_NULL_HANDLE;
  check(vk().vkCreateComputePipelines(context_.device(), cache.get(), 1, &request, nullptr, &handle),
        "building a kernel");
  Shared<VkPipeline> pipeline = context_.own(handle, vk().vkDestroyPipeline);
  if (const std::string now = contents_of(context_.device(), cache.get()); now != stored)
    disk.write(key, now);
  return pipeline;
}

std::unique_ptr<Program> compile_shaders(const Context& context,
                                         std::span<const kir::Kernel* const> kernels) {
  std::vector<std::string> modules;
  for (const kir::Kernel* kernel : kernels)
    modules.push_back(
        spirv::write_module({&kernel, 1}, spirv::Flavour::vulkan, context.adapter().float_controls));
  return std::make_unique<Modules>(context, std::move(modules));
}

std::unique_ptr<Program> load_shaders(const Context& context, std::string_view binary) {
  std::vector<std::string> modules;
  while (!binary.empty()) {
    size_t size = 0;
    std::from_chars(binary.data(), binary.data() + binary.size(), size);
    binary.remove_prefix(std::min(binary.find('\n'), binary.size() - 1) + 1);
    spirv::validate(modules.emplace_back(binary.substr(0, size)), spirv::Flavour::vulkan);
    binary.remove_prefix(modules.back().size());
  }
  return std::make_unique<Modules>(context, std::move(modules));
}

}  // namespace xetal::runtime::vulkan
