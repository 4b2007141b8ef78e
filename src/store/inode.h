/* An entry of a store, with a lasting identity. Any number of threads may use one. dir.h and
 * entry.h give references, each of which inode_unref must end. */
#ifndef STORE_INODE_H
#define STORE_INODE_H

#include "store/file.h"
#include "store/path.h"
#include "store/store.h"

#include <limits.h>
#include <sys/stat.h>

struct inode;

struct inode *inode_ref(struct inode *inode);

/* inode_unref takes NULL. */
void inode_unref(struct inode *inode);
void inode_unref_many(struct inode *inode, uint64_t count);

/* A reference that keeps an inode's identity and names, but not the content of a deleted file: its
 * space and its descriptor go with the last ordinary reference. An inode takes only a few. */
struct inode *inode_ref_weak(struct inode *inode);
void inode_unref_weak(struct inode *inode);

struct store *inode_store(const struct inode *inode);
mode_t inode_type(const struct inode *inode);

/* In a mount, this is unique among the files that exist. Once shown, it stays for as long as the
 * mount. */
uint64_t inode_number(const struct inode *inode);

/* Before a program learns of the inode. */
void inode_show_number(const struct inode *inode);

/* Tells the inode from earlier ones at the same address. */
uint32_t inode_generation(const struct inode *inode);

/* A digest of the backing entry's birth time, or 0 if the store has none. */
uint32_t inode_birth(const struct inode *inode);

/* Whether a program has it open for writing through the mount. */
bool inode_has_writers(struct inode *inode);

/* Sets a flag that the store itself never reads, and returns whether it was set already. The mount
 * marks inodes that it has logged, and a copy its own drafts. */
bool inode_flag(struct inode *inode);

/* Gives a reference to the directory that has the inode's first name, or NULL. That name is
 * copied unless name is NULL. */
struct inode *inode_parent(struct inode *inode, char name[NAME_MAX + 1]);

int inode_stat(struct inode *inode, struct stat *st);
int inode_chown(struct inode *inode, uid_t owner, gid_t group);
int inode_chmod(struct inode *inode, mode_t mode);

/* As for utimensat. The second also gives the attributes that result. */
int inode_set_times(struct inode *inode, const struct timespec times[2]);
int inode_set_times_stat(struct inode *inode, const struct timespec times[2], struct stat *st);

/* For the mtime that the kernel passes on after a write or an unlink. Returns true if the backing
 * file need not get it now: closing or syncing will give it, or the file is deleted and closed and
 * has it. */
bool inode_absorb_mtime(struct inode *inode, struct timespec mtime, bool from_open_file);

/* Whether a file of a mount was last seen with this mtime, or given it. The kernel passes that on
 * after a rename, a link or a change of attributes, with the new ctime. inode_accept_ctime then
 * takes the backing ctime for our own doing, and gives the attributes. */
bool inode_has_mtime(struct inode *inode, struct timespec mtime);
int inode_accept_ctime(struct inode *inode, struct stat *st);

/* Sets the owner and the mode where they differ from the model's, and the times. */
int inode_copy_attrs(struct inode *inode, const struct stat *model);

int inode_read_link(struct inode *inode, char target[PATH_MAX]);

/* Whether a directory is so new that it is known to have no entry of this name. The answer must not
 * be cached, as it may be old already. */
bool inode_lacks_name(struct inode *inode, const char *name);

/* For a directory. A store that has no fsync counts as synced. */
int inode_sync(struct inode *inode);

/* Whether store_sync makes a directory and its entries durable. It reaches neither a server's disk,
 * nor a filesystem that is mounted below the root. */
bool inode_is_synced_with_store(const struct inode *dir);

/* Takes a regular file's content into use, for a short while. */
int file_get(struct inode *inode, bool writing, struct file **file);
void file_put(struct file *file);

/* Evaluates a call between the two, which knows the content as file. */
#define WITH_FILE(inode, writing, call)                                                            \
        ({                                                                                         \
                struct file *file;                                                                 \
                off_t file_result_ = file_get(inode, writing, &file);                              \
                if (!file_result_) {                                                               \
                        file_result_ = (call);                                                     \
                        file_put(file);                                                            \
                }                                                                                  \
                file_result_;                                                                      \
        })

#endif
