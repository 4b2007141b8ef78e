/* The mount's log. It is not encrypted, so plaintext names reach it only on request. */
#ifndef FUSE_LOG_H
#define FUSE_LOG_H

#include "fuse/fs.h"

/* Sends our lines and libfuse's to the options' log function. */
void log_start(const struct mount_options *options);

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* If err is -EIO, logs which part of the node could not be read, once for each node. A negative
 * offset is left out. */
void log_damage(struct fs *fs, struct node *node, int err, const char *part, off_t offset);

/* Logs a write-back that failed, unless the node is in the log already. */
void log_lost_write(struct fs *fs, struct node *node, int err);

#endif
