test(
  'topology',
  executable(
    'topology_test',
    'flooding_test.cpp',
    'plan_test.cpp',
    cpp_args: '-DEXAMPLES="@0@"'.format(meson.project_source_root() / 'examples'),
    dependencies: [gtest, topology],
  ),
)
