netconf = declare_dependency(
  link_with: static_library(
    'netconf',
    'framing.cpp',
    'read_config.cpp',
    'set_commands.cpp',
    'ssh_keys.cpp',
    'stanzas.cpp',
    dependencies: [base, ssh, wire],
  ),
  dependencies: [base, ssh, wire],
)
