/* Key slots: the master key, sealed under Argon2id of a secret. */
#ifndef VOLUME_SLOT_H
#define VOLUME_SLOT_H

#define KDF_MAX_MEMORY_KIB (4U * 1024 * 1024)
#define KDF_MAX_PASSES 1000U

#endif
