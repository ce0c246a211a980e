test(
  'model',
  executable(
    'model_test',
    'lookups_test.cpp',
    'model_test.cpp',
    'operations_test.cpp',
    'sampler_test.cpp',
    dependencies: [gtest, model],
  ),
)
