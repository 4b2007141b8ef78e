xoocrypto_map = meson.current_source_dir() / 'xoocrypto.map'

# The first number is the soname's, and changes only if a promise in xoocrypto.h is broken.
xoocrypto = shared_library('xoocrypto', 'xoocrypto.c', version: '1.0.0', dependencies: crypto_dep,
                           link_args: '-Wl,--version-script=' + xoocrypto_map,
                           link_depends: 'xoocrypto.map', install: true)

install_headers('xoocrypto.h')
install_data('example.c', install_dir: get_option('datadir') / 'doc' / 'xoofs' / 'examples',
             rename: 'xoocrypto.c')

# By name, not by target: meson would list the internal static libraries as private needs.
import('pkgconfig').generate(name: 'xoocrypto', version: meson.project_version(),
                             description: 'The Xoodoo and Adiantum families of ciphers',
                             libraries: ['-L${libdir}', '-lxoocrypto'])

xoocrypto_scdoc = find_program('scdoc', required: get_option('man'), native: true)
if xoocrypto_scdoc.found()
  custom_target('xoocrypto.3', input: '../../man/xoocrypto.3.scd', output: 'xoocrypto.3',
                command: xoocrypto_scdoc, feed: true, capture: true, install: true,
                install_dir: get_option('mandir') / 'man3')
endif
