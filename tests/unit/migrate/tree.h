/* Making a volume's content through the store, and describing it. */
#ifndef TEST_TREE_H
#define TEST_TREE_H

#include "store/store.h"

#include <sys/stat.h>

/* Paths are relative to the root, which is "". Each entry gets its own time, and the owner. */
void tree_begin(struct store *store, uid_t owner);

/* The file holds random bytes from hole up to its size. */
void tree_file(const char *path, off_t hole, off_t size);
void tree_dir(const char *path);
void tree_symlink(const char *path, const char *target);
void tree_fifo(const char *path);
void tree_link(const char *path, const char *existing);
void tree_chmod(const char *path, mode_t mode);

/* Does nothing if the filesystem has no attributes. */
void tree_attribute(const char *path, const char *name, size_t size);

/* Flips a bit of the backing file. */
void tree_damage(const char *path, off_t backing_offset);

/* Moves the backing entry to the root, as a sync tool might. */
void tree_misplace(const char *path);

/* Gives everything its owner, and a time before this one. */
#define TREE_LATEST_TIME 1100000000
void tree_end(void);

enum detail {
        CONTENT_ONLY = 0, /* names, types, sizes, content and link targets */
        WITH_ATTRIBUTES = 1,
        WITH_INODES = 2, /* modes, owners and times */
        WITH_LINKS = 4,
        WITH_ROOT_TIME = 8,
        EVERYTHING = 15,
        BUT_DISTURBED_TIMES = 16, /* of directories and split files; nor directories' owner bits */
        ALL_DETAILS = 32,
};

/* One line for each entry, in order. The caller frees it. */
char *tree_describe(struct store *store, unsigned detail);

#endif
