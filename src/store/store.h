/* The encrypted tree of one volume. Every function of the store returns 0, a count or a descriptor
 * on success, and a negative errno on failure. Damage is -EIO. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "volume/keyset.h"

/* The store borrows the descriptor and the keys. */
struct store {
        int root;                    /* the volume's folder, open for reading */
        const struct keyset *keys;   /* of the configuration's settings */
        const struct keyset *target; /* of an unfinished migration, or NULL */
        bool read_only;              /* nothing is written, not even a lost id file */
};

enum root_state {
        ROOT_BLANK,   /* nothing of this format's shape */
        ROOT_OURS,    /* the id file or a name deciphers */
        ROOT_FOREIGN, /* ciphertext of this format's shape, of which none deciphers */
};

/* Tells whether the root belongs to these keys. Returns an enum root_state. With NULL for keys,
 * any ciphertext is foreign. Writes nothing. */
int store_probe_root(int root, const struct keyset *keys);

/* Returns the longest name, at most 255, that the folder's filesystem accepts. Leaves no trace. */
int store_probe_name_max(int root);

/* Gives a blank root its id file, durably. */
int store_create_root(int root, const struct keyset *keys);

#endif
