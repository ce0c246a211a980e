model_lookups = static_library(
  'model_lookups',
  'lookups.cpp',
  dependencies: [base, highway],
  override_options: simd_options,
  cpp_args: simd_args,
)

model = declare_dependency(
  link_with: static_library(
    'model',
    'architectures/architectures.cpp',
    'architectures/gpt2.cpp',
    'architectures/gpt_oss.cpp',
    'architectures/llama.cpp',
    'architectures/llama_family.cpp',
    'architectures/qwen3.cpp',
    'architectures/rope_settings.cpp',
    'architectures/settings.cpp',
    'architectures/tensor_reader.cpp',
    'attention.cpp',
    'feed_forward.cpp',
    'job_builder.cpp',
    'kv_cache.cpp',
    'model.cpp',
    'norm.cpp',
    'rotation.cpp',
    'sampler.cpp',
    link_with: model_lookups,
    dependencies: [base, checkpoint, json, tensor],
  ),
  dependencies: [base, calculator, checkpoint, highway, tensor],
)
