checkpoint = declare_dependency(
  link_with: static_library(
    'checkpoint',
    'checkpoint.cpp',
    'ggml_types.cpp',
    'gguf.cpp',
    'header_checks.cpp',
    'json_file.cpp',
    'model_file.cpp',
    'npy.cpp',
    'npy_header.cpp',
    'safetensors.cpp',
    dependencies: [base, json, tensor],
  ),
  dependencies: [base, json, tensor],
)
