/* Getting the kernel to deliver the dirty pages that it holds. syncfs is no way: on a FUSE mount it
 * does not wait. */
#ifndef FUSE_WRITEBACK_H
#define FUSE_WRITEBACK_H

#include "fuse/fs.h"

/* For a worker, about a file that the request's caller has open. Returns whether all that was
 * written to it has now reached the store. */
bool writeback_settle(fuse_req_t req, const struct node *node);

/* For the main thread, at the end: has every file written back. No worker waits after this. */
void writeback_finish(struct fs *fs);

#endif
