/* One mount, and what its request handlers share. */
#ifndef FUSE_FS_H
#define FUSE_FS_H

#include "fuse/config_guard.h"
#include "fuse/libfuse.h"
#include "fuse/migration_thread.h"
#include "fuse/mount.h"
#include "fuse/mountpoint.h"
#include "store/open_file.h"
#include "util/error.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* The largest read or write that the kernel is told to send. */
#define REQUEST_MAX ((size_t)1024 * 1024)

/* How many workers may wait for the kernel's write-back. The others must be free to serve it. */
#define WAITING_WORKERS_MAX 4

/* A file that the kernel has open. */
struct fuse_file {
        struct open_file opened;
        pid_t opener;
        TAILQ_ENTRY(fuse_file) list;
};

struct fs {
        struct store *store;
        const struct mount_options *options;
        struct fuse_session *session;
        struct mountpoint point;
        sem_t waiting_workers; /* how many more workers may wait for write-back */
        atomic_uint writes_under_way;
        bool has_cut_off; /* the programs that still used the mount */
        struct config_guard guard;
        struct migration_thread migration;

        pthread_mutex_t lock;          /* guards the rest */
        TAILQ_HEAD(, fuse_file) files; /* the oldest first */
        size_t file_count;
};

static inline struct fs *fs_of(fuse_req_t req)
{
        return fuse_req_userdata(req);
}

/* The kernel knows an inode by its address, and each of its lookups is a reference. */
struct inode *inode_of(fuse_req_t req, fuse_ino_t id);
fuse_ino_t id_of(const struct fs *fs, const struct inode *inode);

/* Takes 0 or an error. */
void reply_status(fuse_req_t req, int err);

/* Replies with length bytes of the reply buffer, or with just the length if no room was given. */
void reply_value(fuse_req_t req, ssize_t length, size_t room);

/* Whether no other mount writes to the folder, so that the kernel may keep sizes and dirty pages. A
 * read-only mount keeps no writer out. */
bool is_sole_writer(const struct fs *fs);

/* How long the kernel may trust a name or an attribute, in seconds. */
double cache_time(const struct fs *fs);

/* The same for the attributes of one inode, given the usual time. */
double attribute_cache_time(fuse_req_t req, fuse_ino_t id, double seconds);

/* Applies uid= and gid=. */
void show_owner(const struct fs *fs, struct stat *st);

/* Turns the store's attributes of an inode into those that programs see. */
void adjust_attributes(const struct fs *fs, struct inode *inode, struct stat *st);

/* Fills in the reply for an inode whose attributes are in reply->attr, and hands the reference to
 * the kernel. A reply fails only when the whole connection is gone, so that is never taken back. */
void describe_entry(const struct fs *fs, struct inode *inode, struct fuse_entry_param *reply);

/* Tells the kernel that an inode's attributes have changed behind its back. */
void expire_attributes(const struct fs *fs, const struct inode *inode);

size_t count_open_files(struct fs *fs);

/* This thread's buffer of REQUEST_MAX bytes, for building a reply. */
extern _Thread_local uint8_t *reply_buffer;

#endif
