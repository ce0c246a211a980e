test(
  'pipeline',
  executable(
    'pipeline_test',
    'scheduler_test.cpp',
    'terms_test.cpp',
    'wire_test.cpp',
    cpp_args: simd_args,
    dependencies: [gtest, highway, readout, rx_counter, scheduler, tile_encoder],
  ),
)
