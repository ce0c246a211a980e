tensor = declare_dependency(
  link_with: static_library(
    'tensor',
    'decode.cpp',
    'element_type.cpp',
    cpp_args: simd_args,
    dependencies: [base, highway],
    override_options: simd_options,
  ),
  dependencies: [base],
)
