httplib = dependency('cpp-httplib', include_type: 'system')
prometheus = dependency('prometheus-cpp-core', include_type: 'system')
systemd = dependency('libsystemd', include_type: 'system')

serve = declare_dependency(
  link_with: static_library(
    'serve',
    'access.cpp',
    'api.cpp',
    'completion.cpp',
    'completion_request.cpp',
    'fields.cpp',
    'http_server.cpp',
    'matmul_work.cpp',
    'metrics.cpp',
    'notifier.cpp',
    'service.cpp',
    'work_queue.cpp',
    dependencies: [calculator, config, crypto, generation, httplib, json, prometheus, systemd],
  ),
  dependencies: [calculator, config, generation],
)
