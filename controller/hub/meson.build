crypto = dependency('libcrypto', include_type: 'system')

hub = declare_dependency(
  link_with: static_library(
    'hub',
    'blob.cpp',
    'cache.cpp',
    'http.cpp',
    'hub.cpp',
    'name.cpp',
    'repository.cpp',
    'settings.cpp',
    dependencies: [base, checkpoint, crypto, curl, json],
  ),
  dependencies: [base],
)
