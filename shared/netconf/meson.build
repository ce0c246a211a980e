netconf = declare_dependency(
  link_with: static_library(
    'netconf',
    'framing.cpp',
    'set_commands.cpp',
    'ssh_keys.cpp',
    dependencies: [base, ssh],
  ),
  dependencies: [base, ssh],
)
