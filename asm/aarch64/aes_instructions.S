/* AES-256 with the CPU's AES instructions.
 *
 *   x0 the key, which starts with its round keys, x1 blocks, x2 count
 *   v0         the block
 *   v16-v30    the round keys */
#include "common.inc"

        .arch   armv8-a+crypto

.macro load_round_keys
        ld1     {v16.16b-v19.16b}, [x0], #64
        ld1     {v20.16b-v23.16b}, [x0], #64
        ld1     {v24.16b-v27.16b}, [x0], #64
        ld1     {v28.16b-v30.16b}, [x0]
.endm

.macro encrypt_round key
        aese    v0.16b, \key\().16b
        aesmc   v0.16b, v0.16b
.endm

.macro decrypt_round key
        aesd    v0.16b, \key\().16b
        aesimc  v0.16b, v0.16b
.endm

.macro unmix_key key
        aesimc  \key\().16b, \key\().16b
.endm

function aes_encrypt_instructions_neon
        load_round_keys
1:      ldr     q0, [x1]
        .irp    key, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28
        encrypt_round \key
        .endr
        aese    v0.16b, v29.16b
        veor    v0, v0, v30
        str     q0, [x1], #16
        subs    x2, x2, #1
        b.ne    1b
end_function aes_encrypt_instructions_neon

/* The "equivalent inverse cipher" of FIPS 197 */
function aes_decrypt_instructions_neon
        load_round_keys
        .irp    key, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29
        unmix_key \key
        .endr
1:      ldr     q0, [x1]
        .irp    key, v30, v29, v28, v27, v26, v25, v24, v23, v22, v21, v20, v19, v18
        decrypt_round \key
        .endr
        aesd    v0.16b, v17.16b
        veor    v0, v0, v16
        str     q0, [x1], #16
        subs    x2, x2, #1
        b.ne    1b
end_function aes_decrypt_instructions_neon
