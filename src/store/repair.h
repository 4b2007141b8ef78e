/* The changes that a repair makes. Each leaves every entry's content in place if it is killed. */
#ifndef STORE_REPAIR_H
#define STORE_REPAIR_H

#include "store/entry.h"
#include "store/listing.h"
#include "store/xattr.h"

/* Writes the id file: with the listing's id, or with a new one if no name carries any. */
int repair_id_file(struct inode *dir, const struct listing *listing);

/* Renames what has a side file's name to an unused name that the format does not claim. */
int repair_set_aside(struct inode *dir, const struct raw_dirent *item);

/* Removes a spare, once what was renamed before it is durable. */
int repair_remove_spare(struct inode *dir, const struct raw_dirent *item);

/* Gives any backing entry a plaintext name under the present keys. -EEXIST if that is taken. */
int repair_adopt(struct inode *dir, const struct raw_dirent *item, const char *name);

/* Moves a listed entry's name under other keys. */
int repair_put_back(struct inode *dir, const struct raw_dirent *item, const struct keyset *keys);

/* Moves the entries of second, which is the item of dir, into first, and removes it. They keep
 * their backing names, and so are misplaced there until they are adopted. */
int repair_merge(struct inode *dir, const struct raw_dirent *item, struct inode *second,
                 struct inode *first);

/* Whether an entry has the backing name of a long one, and lacks only its side file. */
bool repair_lacks_longname(const struct raw_dirent *item);

/* A repair renames an entry first and replaces its content later, so the content's keys need not be
 * those of the name. This has the inode read with the keys that fit, and returns them. */
const struct keyset *repair_find_content_keys(struct inode *dir, const struct raw_dirent *item,
                                              struct inode *inode, struct stat *st);

/* Begins a replacement, which no listing shows. */
int repair_begin(struct inode *dir, const struct recipe *recipe, struct inode **replacement);

/* Makes the replacement durable and puts it in the entry's place or, after an error, removes it.
 * Returns the first error. */
int repair_end(struct inode *dir, struct inode *replacement, const struct raw_dirent *item,
               int err);

/* Moves an attribute from previous keys to the present ones. -EEXIST if one there has another
 * value. */
int repair_xattr(struct inode *inode, const struct xattr *xattr);

#endif
