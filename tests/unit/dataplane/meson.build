test(
  'dataplane',
  executable(
    'dataplane_test',
    'dataplane_test.cpp',
    'test_bed.cpp',
    dependencies: [dataplane, gtest, cpp.find_library('rte_net_ring')],
  ),
)
