/* Changing a directory: making, removing and renaming its entries.
 *
 * New entries are named by entry_name. Existing ones are given by their backing name, from
 * dir_lookup or dir_list. The caller keeps two changes to one name from running at once. */
#ifndef STORE_ENTRY_H
#define STORE_ENTRY_H

#include "store/dir.h"

/* The stored name for a new entry. The directory gets an id if it has none. */
int entry_name(struct store_dir *dir, const char *text, struct stored_name *name);

/* Makes an empty file, and returns its descriptor, open for reading and writing. */
int entry_create(struct store_dir *dir, const struct stored_name *name, mode_t mode);

int entry_mkdir(struct store_dir *dir, const struct stored_name *name, mode_t mode);
int entry_mknod(struct store_dir *dir, const struct stored_name *name, mode_t mode, dev_t device);
int entry_symlink(struct store_dir *dir, const struct stored_name *name, const char *target);

/* Gives a further name to the entry that fd has open, be it with O_PATH. */
int entry_link(struct store_dir *dir, const struct stored_name *name, int fd);

int entry_unlink(struct store_dir *dir, const char *entry);

/* Side files do not keep a directory from being removed. Any other backing entry does. */
int entry_rmdir(struct store_dir *dir, const char *entry);

/* flags are those of renameat2. */
int entry_rename(struct store_dir *from, const char *entry, struct store_dir *to,
                 const struct stored_name *name, unsigned flags);

#endif
