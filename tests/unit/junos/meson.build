test(
  'junos',
  executable(
    'junos_test',
    'apply_test.cpp',
    'connection_test.cpp',
    'login_test.cpp',
    'netconf_text_test.cpp',
    'refusal_test.cpp',
    'relay.cpp',
    'test_switch.cpp',
    dependencies: [gtest, junos, netconf_server],
  ),
  timeout: 120,
)
