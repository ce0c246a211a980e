test(
  'calculator',
  executable(
    'calculator_test',
    'calculator_test.cpp',
    cpp_args: simd_args,
    dependencies: [calculator, gtest, highway],
  ),
)
