fs = import('fs')
prefix = get_option('prefix')
# As with other software, /usr/local is no place for a service's configuration.
config_folder = (prefix == '/usr/local' ? '/etc' : prefix / get_option('sysconfdir')) / 'wiremul'
unit_folder = 'lib/systemd/system'

values = {
  'bindir': prefix / get_option('bindir'),
  'config': config_folder / 'wiremul.toml',
  'sandbox': fs.read('systemd/sandbox.conf').strip(),
  'capabilities': '\n'.join(
    '# For Mellanox ports and taps. A planner needs all that the controller has, to open its files.',
    'AmbientCapabilities=CAP_NET_ADMIN CAP_NET_RAW',
    'CapabilityBoundingSet=CAP_NET_ADMIN CAP_NET_RAW',
  ),
}
foreach unit : [
  'wiremul.target',
  'wiremul-controller.service',
  'wiremul-hugepages.service',
  'wiremul-ready.service',
  'wiremul-workers.path',
  'wiremul-workers.service',
]
  configure_file(input: 'systemd' / unit + '.in', output: unit, configuration: values, install_dir: unit_folder)
endforeach
foreach program, own : {
  'wiremul-planner': {'role': 'planner'},
  'wiremul-tx': {'role': 'TX worker'},
  'wiremul-rx': {'role': 'RX counter'},
  'wiremul-switch': {'role': 'soft switch', 'capabilities': 'CapabilityBoundingSet='},
}
  configure_file(
    input: 'systemd/worker.service.in',
    output: program + '@.service',
    configuration: values + own + {'program': program},
    install_dir: unit_folder,
  )
endforeach

install_data('sysusers.conf', rename: 'wiremul.conf', install_dir: 'lib/sysusers.d')
install_data('../scripts/setup', rename: 'wiremul-setup', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
foreach folder : ['docs', 'examples']
  install_subdir('..' / folder, install_dir: get_option('datadir') / 'doc/wiremul')
endforeach
# Unlike install_data, this never replaces a file that its owner has edited.
meson.add_install_script(
  'sh', '-c', 'test -e "$DESTDIR$2" || install -D -m 644 "$1" "$DESTDIR$2"',
  'install-config', files('wiremul.toml'), values['config'],
)

custom_target(
  'manual',
  input: 'manual.1.in',
  output: ['wiremul.1', 'wiremul'],
  command: [find_program('write_manual.py'), controller_program, '@INPUT@', values['config'], '@OUTPUT@'],
  install: true,
  install_dir: [get_option('mandir') / 'man1', get_option('datadir') / 'bash-completion/completions'],
)
