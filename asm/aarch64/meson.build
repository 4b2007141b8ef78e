arch_sources = files(
  '../../crypto/backend_aarch64.c',
  'aes_instructions.S',
  'aes_sliced.S',
  'chacha.S',
  'nh.S',
  'poly1305.S',
  'xoofff.S',
)
