/* Visiting every backing entry of the volume, with two descriptors and bounded memory. */
#ifndef MIGRATE_WALK_H
#define MIGRATE_WALK_H

#include "offline/migrate/folder.h"
#include "store/backing.h"

enum found_kind {
        FOUND_OLD,      /* an entry under the old keys */
        FOUND_NEW,      /* an entry under the new keys */
        FOUND_SIDE,     /* a long name's side file */
        FOUND_STRANGER, /* it does not decipher, or belongs to another directory */
};

struct found {
        enum found_kind kind;
        const char *entry; /* the backing name */
        const char *name;  /* the plaintext name, of the first two kinds */
};

/* Any of these may be NULL. Each returns 0, or the error that ends the walk. A visitor may change
 * the folder: what it adds may be visited too, and what it removes may be visited yet. */
struct walker {
        int (*enter)(struct migrator *m, struct folder *folder);
        int (*visit)(struct migrator *m, struct folder *folder, const struct found *found);

        /* After the whole subtree, with the parent pinned too. Not for the root. */
        int (*leave)(struct migrator *m, struct folder *folder);

        /* While planning, for a folder that cannot be entered. */
        void (*pass_over)(struct migrator *m);
};

int walk_volume(struct migrator *m, const struct walker *walker);

#endif
