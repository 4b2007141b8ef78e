/* The request handlers. Each file fills in its own part of libfuse's table. */
#ifndef FUSE_OPS_H
#define FUSE_OPS_H

#include "fuse/fs.h"

void add_lookup_ops(struct fuse_lowlevel_ops *ops);
void add_create_ops(struct fuse_lowlevel_ops *ops);
void add_remove_ops(struct fuse_lowlevel_ops *ops);
void add_attribute_ops(struct fuse_lowlevel_ops *ops);
void add_xattr_ops(struct fuse_lowlevel_ops *ops);
void add_open_ops(struct fuse_lowlevel_ops *ops);
void add_content_ops(struct fuse_lowlevel_ops *ops);

/* Counts an open file and fills in the reply to an open or a create. */
int begin_open_file(struct fs *fs, struct handle *handle, struct fuse_file_info *info);

#endif
