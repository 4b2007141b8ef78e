/* An inode's backing descriptor, with what is known through it, and the cache that keeps their
 * number bounded. Private to the store. All but backing_fd_new needs the inode table's lock. */
#ifndef STORE_BACKING_FD_H
#define STORE_BACKING_FD_H

#include "format/name.h"
#include "store/file_lock.h"

#include <sys/queue.h>

/* Each level of access includes the lower ones. */
enum access {
        ACCESS_PATH, /* attributes only; all that a directory needs */
        ACCESS_READ,
        ACCESS_WRITE,
};

struct backing_fd {
        struct file file; /* of a regular file; first, as file_put casts it to this struct */
        struct inode *inode;
        struct backing_fd **owner; /* the inode's pointer to this */
        int fd;                    /* the number stays when the file is opened anew */
        _Atomic enum access access;
        atomic_bool is_unseen; /* not yet confirmed to lead to the inode */
        unsigned users;
        TAILQ_ENTRY(backing_fd) list;

        struct replica
                *replica; /* while an online migration converts the file; set behind the gate */
        struct split_file *split; /* for follow.c */

        /* Under the table's lock: the kernel has passed on an mtime since the last write. */
        bool has_deferred_mtime;

        /* For new_dir.c, under the table's lock. A bit is set for the hash of each name made. */
        double new_until;
        uint8_t made_names[64];

        pthread_mutex_t snapshot_lock;
        struct listing *snapshot;  /* the listing that the mount is reading */
        double snapshot_until;     /* when it stops serving new readers */
        unsigned snapshot_changes; /* the table's name_changes when it was taken */
        bool is_snapshot_reused;

        /* Held to open the file anew or to set its times, and guards what follows it. */
        pthread_mutex_t lock;
        bool has_id;
        struct dir_id id;
        double rescan_at; /* 0 if the directory has not been listed */
        uint32_t change_at_scan;
        bool keeps_atime;      /* as a migration reads the file: see replica.h */
        struct timespec atime; /* if so, the one that it is to be left with */

        /* For outside.c. The lock comes before all others, and guards what follows it. */
        struct link *lost_name; /* of a file that is open for writing; has the table's lock */
        pthread_mutex_t change_lock;
        unsigned changing;
        double made_at;      /* by us, or 0 if not, or after a close, a sync or a set time */
        bool is_unconfirmed; /* changed since its name was last confirmed */
        double changed_at, compared_at, confirmed_at; /* on a remote store, or when we made it */
};

TAILQ_HEAD(backing_list, backing_fd);

struct fd_cache {
        struct backing_list idle;    /* open but unused, the oldest first */
        struct backing_list closing; /* to be closed once the lock is released */
        size_t count, limit;
        size_t idle_count, idle_limit;
        size_t pin_count, pin_limit; /* open files that keep their descriptor in use */
};

/* descriptors is how many the process may have open. */
void fd_cache_set_limits(struct fd_cache *cache, size_t descriptors);

/* Takes over fd, even if it returns NULL for lack of memory. */
struct backing_fd *backing_fd_new(int fd, enum access access);

void backing_fd_free(struct backing_fd *backing);

/* Puts a new descriptor in *owner, unless another thread was faster, and takes *owner into use. */
struct backing_fd *fd_cache_install(struct fd_cache *cache, struct backing_fd **owner,
                                    struct backing_fd *fresh);

void fd_cache_use(struct fd_cache *cache, struct backing_fd *backing);

/* After the last use, the descriptor stays open only if keep is set. */
void fd_cache_unuse(struct fd_cache *cache, struct backing_fd *backing, bool keep);

/* Has a descriptor closed, unless it is in use. Takes NULL. */
void fd_cache_retire(struct fd_cache *cache, struct backing_fd *backing);

/* Whether one more descriptor can stay in use for long, and leave enough for writing files back. */
bool fd_cache_has_spare(const struct fd_cache *cache);

/* Closes what was taken from the list of those that are closing. Needs no lock. */
void backing_list_close(struct backing_list *list);

#endif
