terms = declare_dependency(
  link_with: static_library(
    'terms',
    'rounding.cpp',
    'tiles.cpp',
    dependencies: [highway, tensor],
    cpp_args: simd_args,
    override_options: simd_options,
  ),
  dependencies: tensor,
)
