test(
  'allreduce',
  executable(
    'allreduce_test',
    'session_test.cpp',
    'worker_test.cpp',
    dependencies: [gtest, allreduce, soft_switch],
  ),
  timeout: 120,
)
