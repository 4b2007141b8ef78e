/* Reading a directory: its entries by name or in turn. entry.h changes them. */
#ifndef STORE_DIR_H
#define STORE_DIR_H

#include "store/inode.h"
#include "store/listing.h"

/* These give a reference to an entry's inode, and its attributes. */
int dir_lookup(struct inode *dir, const char *name, struct inode **inode, struct stat *st);
int dir_get(struct inode *dir, const struct raw_dirent *item, struct inode **inode,
            struct stat *st);

/* Everything in the directory, also what a mount hides, but for the format's own files. The caller
 * frees *listing. */
int dir_list(struct inode *dir, struct listing **listing);

/* The same, but conflict copies and misplaced entries are listed, under the names that a mount
 * gives them. */
int dir_list_shown(struct inode *dir, struct listing **listing);

/* dir_get, but finds an entry by its plaintext name if a migration has moved it since the
 * listing. */
int dir_get_shown(struct inode *dir, const struct raw_dirent *item, struct inode **inode,
                  struct stat *st);

/* inode_sync for a program. A store reports a failure only once, so this also gives one that a sync
 * of our own has met since the last call. */
int dir_sync(struct inode *dir);

#endif
