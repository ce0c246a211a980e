calculator = declare_dependency(
  link_with: [
    static_library(
      'calculator',
      'dry_run.cpp',
      'float_calculator.cpp',
      'float_matmul.cpp',
      'integer_matmul.cpp',
      'matmul.cpp',
      'precision.cpp',
      'rounding.cpp',
      'rounding_calculator.cpp',
      'shortlist.cpp',
      'split_norms.cpp',
      'verifying_runner.cpp',
      dependencies: [checkpoint, host_reference, ranks],
    ),
    static_library(
      'calculator_kernels',
      'kernels.cpp',
      'staging.cpp',
      dependencies: [highway, tensor],
      cpp_args: simd_args,
      override_options: simd_options,
    ),
  ],
  dependencies: [checkpoint, host_reference],
)
