/* The request handlers. Each file fills in its own part of libfuse's table. */
#ifndef FUSE_OPS_H
#define FUSE_OPS_H

#include "fuse/fs.h"

void add_lookup_ops(struct fuse_lowlevel_ops *ops);
void add_entry_ops(struct fuse_lowlevel_ops *ops);
void add_attribute_ops(struct fuse_lowlevel_ops *ops);
void add_xattr_ops(struct fuse_lowlevel_ops *ops);
void add_open_ops(struct fuse_lowlevel_ops *ops);
void add_content_ops(struct fuse_lowlevel_ops *ops);

void on_statfs(fuse_req_t req, fuse_ino_t id);

/* The whole table of a reverse view. */
extern const struct fuse_lowlevel_ops reverse_ops;

/* Counts an open file and fills in the reply to an open or a create. */
int begin_open_file(fuse_req_t req, struct inode *inode, struct fuse_file_info *info, bool is_new);

int sync_open_file(const struct fuse_file_info *info, bool data_only);

/* For when the mount has gone. Returns an error if something written to those files was lost. */
int end_open_files(struct fs *fs);

#endif
