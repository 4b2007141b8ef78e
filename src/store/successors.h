/* The entries that are next in line for a name: its conflict copies, and what it hides under
 * previous keys. One would take the name once it is free, and be overwritten by a program that
 * saves by removing and creating. Private to the store. */
#ifndef STORE_SUCCESSORS_H
#define STORE_SUCCESSORS_H

#include "store/reach.h"

/* Before a name is freed, gives them names of their own. The reserved name, which a rename is about
 * to give, is not used. */
int successors_keep(struct backing_fd *dir, const struct stored_name *leaving,
                    const char *reserved);

/* The same for those under previous keys alone. They become "NAME (left behind)", as in a repair.
 */
int successors_keep_left_behind(struct backing_fd *dir, const struct stored_name *shown,
                                const char *reserved);

#endif
