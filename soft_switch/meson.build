subdir('dataplane')
subdir('netconf')

soft_switch = declare_dependency(
  link_with: static_library(
    'soft_switch',
    'embedded.cpp',
    'standalone.cpp',
    dependencies: [config, dataplane, netconf_server],
  ),
  dependencies: dpdk_wrappers,
)
