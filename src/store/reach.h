/* Getting at an inode's backing entry: through its descriptor, which is opened again by one of its
 * names when it is needed. Private to the store. */
#ifndef STORE_REACH_H
#define STORE_REACH_H

#include "store/inode_table.h"
#include "util/mode_override.h"

/* Takes the inode's descriptor into use. -ESTALE if none of its names leads to it any more. */
int backing_get(struct inode *inode, enum access access, struct backing_fd **backing);
void backing_put(struct backing_fd *backing);

/* The same for an entry of a directory whose names lock the caller has. */
int backing_get_entry(struct backing_fd *dir, const char *entry, struct inode *inode,
                      enum access access, struct backing_fd **backing);

/* The same for an entry that is about to be removed, and will hardly be used again. It is confirmed
 * to be the inode's only then. */
int backing_get_unseen(struct backing_fd *dir, const char *entry, struct inode *inode,
                       struct backing_fd **backing);

/* The same for a closed file of a local store, which it opens by its whole path, so that every name
 * on that is confirmed. Gives its attributes. After false, backing_get may still succeed. */
bool backing_get_by_path(struct inode *inode, enum access access, struct backing_fd **backing,
                         struct stat *st);

/* The same for a file just made, or the root. Takes over fd. */
int backing_adopt(struct inode *inode, int fd, enum access access, struct backing_fd **backing);

/* Opens the file anew under the same descriptor number, with at least the access that it had. */
int backing_reopen(struct backing_fd *backing, enum access access);

/* Syncs a directory. Lost writes are also remembered for dir_sync. */
int backing_sync_dir(struct backing_fd *dir);

/* For WITH_OVERRIDE. A migration first saves the true mode in its journal. */
bool may_override(const struct backing_fd *backing);

/* Evaluates a call on the entry, and gets the owner past its mode if the store allows that. */
#define WITH_OVERRIDE(backing, call) WITH_MODE_OVERRIDE(may_override(backing), (backing)->fd, call)

/* Evaluates a call that uses the inode's descriptor, which it knows as backing. */
#define WITH_BACKING(inode, call)                                                                  \
        ({                                                                                         \
                struct backing_fd *backing;                                                        \
                ssize_t outcome_ = backing_get(inode, ACCESS_PATH, &backing);                      \
                if (!outcome_) {                                                                   \
                        outcome_ = (call);                                                         \
                        backing_put(backing);                                                      \
                }                                                                                  \
                outcome_;                                                                          \
        })

/* With "" for entry, looks at fd itself. */
static inline int find_backing(int fd, const char *entry, struct found *found)
{
        return mode_override_stat(fd, entry, &found->st, &found->birth);
}

/* Turns the attributes of a backing entry into those of its inode. */
void show_attributes(struct inode *inode, struct stat *st);

#endif
