project(
  'wiremul',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2'],
)

# A fused multiply-add rounds once instead of twice, so results would differ between CPUs.
add_project_arguments('-ffp-contract=off', '-Wno-missing-field-initializers', language: 'cpp')

cpp = meson.get_compiler('cpp')
root = include_directories('.')

cli11 = dependency('CLI11', include_type: 'system')
curl = dependency('libcurl', include_type: 'system')
dpdk = dependency('libdpdk', include_type: 'system')
highway = dependency('libhwy', include_type: 'system')
hwloc = dependency('hwloc', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
mpi = dependency('ompi-c', include_type: 'system')
ncurses = dependency('ncursesw', include_type: 'system')
pcap = dependency('libpcap', include_type: 'system')
pcre2 = dependency('libpcre2-8', include_type: 'system')
pugixml = dependency('pugixml', include_type: 'system')
ring_ports = cpp.find_library('rte_net_ring')
spdlog = dependency('spdlog', include_type: 'system')
ssh = dependency('libssh', include_type: 'system')
threads = dependency('threads')
toml = dependency('tomlplusplus', include_type: 'system')
utf8proc = dependency('libutf8proc', include_type: 'system')

# Highway compiles a file once for each SIMD target by including it again, which unity builds break.
simd_options = ['unity=off', 'optimization=3']
simd_args = ['-DHWY_DISABLED_TARGETS=HWY_SSSE3']

subdir('shared')
subdir('planner')
subdir('tx_worker')
subdir('rx_counter')
subdir('soft_switch')
subdir('allreduce')
subdir('controller')

# The controller looks for the workers beside itself.
controller_program = executable('wiremul', 'controller/cli/main.cpp', dependencies: [cli, launch], install: true)
executable('wiremul-planner', 'planner/main.cpp', dependencies: planner, install: true)
executable('wiremul-tx', 'tx_worker/main.cpp', dependencies: tx_worker, install: true)
executable('wiremul-rx', 'rx_counter/main.cpp', dependencies: rx_counter, install: true)
executable('wiremul-switch', 'soft_switch/main.cpp', dependencies: soft_switch, install: true)
shared_module(
  'wiremul-mpi',
  'controller/ranks/mpi_ranks.cpp',
  dependencies: mpi,
  name_prefix: '',
  install: true,
  install_dir: get_option('bindir'),
)

subdir('packaging')

if get_option('tests')
  subdir('tests')
endif
