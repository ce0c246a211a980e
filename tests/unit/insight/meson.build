test(
  'insight',
  executable(
    'insight_test',
    'activity_test.cpp',
    'placement_test.cpp',
    'search_test.cpp',
    'timeline_test.cpp',
    dependencies: [cli, gtest, hwloc, placement],
  ),
)
