test(
  'netconf_server',
  executable(
    'netconf_server_test',
    'config_tree_test.cpp',
    'read_config_test.cpp',
    'server_test.cpp',
    'session_test.cpp',
    dependencies: [gtest, netconf_server],
  ),
)
