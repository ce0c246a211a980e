netconf_server = declare_dependency(
  link_with: static_library(
    'netconf_server',
    'config_tree.cpp',
    'configuration_rpcs.cpp',
    'connection.cpp',
    'database.cpp',
    'hardware.cpp',
    'listing_rpcs.cpp',
    'operational_rpcs.cpp',
    'outline.cpp',
    'rpc.cpp',
    'schema.cpp',
    'server.cpp',
    'session.cpp',
    dependencies: [netconf, pugixml],
  ),
  dependencies: netconf,
)
