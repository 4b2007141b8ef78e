/* Who keeps a mount busy. */
#ifndef CLI_MOUNT_USERS_H
#define CLI_MOUNT_USERS_H

#include "cli/mount_point.h"

/* Says one line for each process that we can see using a path in the mount. Returns how
 * many there are. */
unsigned name_mount_users(const struct mount_entry *mount);

#endif
