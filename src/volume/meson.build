volume_needs = [crypto_dep, sodium, argon2, jansson, utf8proc]

volume_sources = files(
  'guarded.c',
  'keyset.c',
)

volume_dep = declare_dependency(
  link_with: static_library('volume', volume_sources, dependencies: volume_needs),
  dependencies: volume_needs)
