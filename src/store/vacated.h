/* Names that have been removed or renamed during a migration, and whose directory may not have been
 * synced since.
 *
 * Under the other keys the same name is another backing name, so the filesystem has no cause to
 * store the two changes in order, and btrfs does not. A power cut could leave both entries. The one
 * under the target's keys would then pass for a shadow, and be discarded. Private to the store. */
#ifndef STORE_VACATED_H
#define STORE_VACATED_H

#include "store/store.h"

/* After a name under these keys has left a directory. */
void vacated_add(struct inode *dir, const char *name, const struct keyset *keys);

/* Syncs the directory if the name has left it under other keys. Call before an entry takes the
 * name. For a new file it is enough to call the second with that file's sync. */
int vacated_settle(struct inode *dir, const char *name, const struct keyset *keys);
int vacated_settle_file(struct inode *file);

/* The migration's sync of the whole filesystem, after which the names are forgotten. */
int vacated_sync_all(const struct store *store);

#endif
