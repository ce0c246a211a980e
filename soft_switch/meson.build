subdir('dataplane')
subdir('netconf')
subdir('p4')

soft_switch = declare_dependency(
  link_with: static_library(
    'soft_switch',
    'embedded.cpp',
    'standalone.cpp',
    'standalone_config.cpp',
    dependencies: [config, dataplane, netconf_server, switchml],
  ),
  dependencies: dpdk_wrappers,
)
