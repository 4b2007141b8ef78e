# The C is built for the distribution's baseline. Only the assembly names ARMv6 or NEON.
arch_sources = files(
  '../../crypto/aes_arm.c',
  '../../crypto/backend_arm.c',
  '../../crypto/hbsh_arm.c',
  '../../crypto/xoofff_arm.c',
  'aes_single_neon.S',
  'aes_sliced_neon.S',
  'chacha_armv6.S',
  'chacha_neon.S',
  'nh_armv6.S',
  'nh_neon.S',
  'poly1305_armv6.S',
  'poly1305_neon.S',
  'xoofff_armv6.S',
  'xoofff_neon.S',
)
