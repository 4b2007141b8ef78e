/* Showing entries whose backing names are not what a mount would make: conflict copies, names that
 * carry another directory's id, and long names without their side file. No plaintext name enciphers
 * to those, so a directory's inode keeps a table of them from its last listing. Private to the
 * store. */
#ifndef STORE_ALIAS_H
#define STORE_ALIAS_H

#include "store/inode_table.h"
#include "store/listing.h"

/* Takes a directory's fresh listing: names its aliases, and counts and reports what is amiss. With
 * shows, replaces the listing by one in which each alias is a listed entry. */
int alias_learn(struct inode *dir, struct listing **listing, bool shows);

/* Whether the directory has a table. If so, gives the id that its listing went by, unless id is
 * NULL. */
bool alias_has_table(struct inode *dir, struct dir_id *id);

/* Gives the backing name that shows under a name, if any does. */
bool alias_find(struct inode *dir, const char *name, struct stored_name *stored);

/* Whether a name is that of a long entry which was listed without its side file. */
bool alias_is_recovered(struct inode *dir, const char *name);

/* Whether a directory is an alias, or lies below one. Needs the table's lock. */
bool alias_contains(const struct inode *dir);

/* Follows the removal or the renaming of a name, which need not have been an alias. */
void alias_forget(struct inode *dir, const char *name);

/* Whether a conflict copy gets its name from the side file of a long entry. */
bool alias_needs_longname(struct inode *dir, const char *entry);

#endif
