/* From a directory's plaintext names to its backing names and inodes. Private to the store. */
#ifndef STORE_NAMES_H
#define STORE_NAMES_H

#include "store/listing.h"
#include "store/reach.h"

/* The id comes from the id file or, failing that, from the names; a writable store then gets the
 * file back. -ENOENT if the directory has neither, unless may_draw allows a new id. */
int names_id(struct backing_fd *dir, bool may_draw, struct dir_id *id);

/* The backing name under some keys, whether or not the entry exists. */
int names_encode(struct backing_fd *dir, const struct keyset *keys, const char *name, bool may_draw,
                 struct stored_name *stored);

/* Learns of new aliases, if the directory may have some and was not read a moment ago. Returns
 * whether it has read it. */
bool names_rescan(struct backing_fd *dir);

/* Finds the entry that a name stands for: under whichever keys come first, or as an alias. */
int names_find(struct backing_fd *dir, const char *name, struct stored_name *stored,
               struct found *found);

/* Gives a reference to the inode of what was found, and its attributes. Needs the names lock. */
int names_intern(struct inode *dir, const struct raw_dirent *item, const struct found *found,
                 bool is_new, struct inode **inode, struct stat *st);

enum listing_use {
        LIST_THOROUGH,
        LIST_QUICK,
        LIST_SHOWN, /* quick, and with each alias as a listed entry */
};

/* classify() for a directory, which learns its id and its aliases from that. */
int names_classify(struct backing_fd *dir, enum listing_use use, struct listing **listing);

/* Needs the directory's lock. Its entries are known as of a time of clock_seconds(). */
void names_mark_scanned(struct backing_fd *dir, double began);

#endif
