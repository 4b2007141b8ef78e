/* A file that a program has open through the mount. It can outlast its descriptor and its name. */
#ifndef STORE_OPEN_FILE_H
#define STORE_OPEN_FILE_H

#include "store/change.h"
#include "store/inode.h"

struct open_file {
        struct inode *inode;
        bool writing;
        bool cache_is_stale; /* the file has changed behind the kernel's back */
        bool has_no_blocks;
        bool is_exposed; /* a migration has left it under a master key that was replaced */

        /* Private. */
        bool pinned; /* keeps the descriptor in use, as it does while there are some to spare */
        unsigned heard_syncs, heard_writebacks;
};

/* -ESTALE if the file is not the one that the kernel knows, or something else has changed it. A
 * new lookup then gives a new inode. is_new says that the file was just made. */
int open_file_begin(struct open_file *opened, struct inode *inode, bool writing, bool is_new);
void open_file_end(struct open_file *opened);

/* Asks a server about the writes that no close has followed, such as a mapping's. */
int open_file_flush_rest(struct open_file *opened);

/* Goes before open_file_end if the kernel has gone without closing the file. Returns the latest
 * failure that a writer has not been told of. */
int open_file_cut_off(struct open_file *opened);

/* These two also report what has failed since the file was opened, whoever met the failure. */
int open_file_sync(struct open_file *opened, bool data_only);
int open_file_flush(struct open_file *opened);

/* file_read, for a file that something else may change. -ESTALE if that has cut the range short. */
ssize_t inode_read(struct inode *inode, void *buffer, size_t length, off_t offset);

/* file_get and file_put around a change of content. If something else has changed the file while it
 * is open for writing, the content is a conflict copy's. by_path says that no open file is at
 * work. */
int change_begin(struct inode *inode, bool by_path, struct file **file);
void change_end(struct file *file);

/* Evaluates a call between the two, which knows the content as file. */
#define WITH_CHANGE(inode, by_path, call)                                                          \
        ({                                                                                         \
                struct file *file;                                                                 \
                int change_result_ = change_begin(inode, by_path, &file);                          \
                if (!change_result_) {                                                             \
                        change_result_ = (call);                                                   \
                        change_end(file);                                                          \
                }                                                                                  \
                change_result_;                                                                    \
        })

/* Counts a write from the kernel's cache that has failed, long after its program went on. */
void inode_count_lost_write(struct inode *inode, int err);

#endif
