/* What the x86-64 kernel files offer. Each may be called only if the CPU has its instructions. */
#ifndef ASM_X86_64_TIERS_H
#define ASM_X86_64_TIERS_H

#include "crypto/backend.h"

/* These three are tier.c, built for three instruction sets. */
void install_ssse3(struct backend *backend);
void install_avx2(struct backend *backend);
void install_avx512(struct backend *backend);

void install_aesni(struct backend *backend);

poly1305_fn poly1305_x86_64;

#endif
