crypto_sources = files(
  'aes.c',
  'backend.c',
  'bytes.c',
  'chacha.c',
  'hbsh.c',
  'nh.c',
  'poly1305.c',
  'wide.c',
  'wide_self_test.c',
  'xoodoo.c',
  'xoodyak.c',
  'xoofff.c',
  'xoofff_deck.c',
  'xoofff_session.c',
  'xoofff_wbc.c',
)

crypto_lib = static_library('ciphers', crypto_sources, arch_sources,
                            include_directories: includes, link_whole: arch_libraries,
                            dependencies: threads, gnu_symbol_visibility: 'hidden', pic: true)

# Binding lazily, the first call of memcpy() or memset() would save the vector registers, keys and
# all, further down the stack than the ciphers wipe.
crypto_dep = declare_dependency(include_directories: includes, link_with: crypto_lib,
                                link_args: '-Wl,-z,now', dependencies: threads)
