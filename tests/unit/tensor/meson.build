test(
  'tensor',
  executable('tensor_test', 'decode_test.cpp', cpp_args: simd_args, dependencies: [gtest, highway, tensor]),
)
