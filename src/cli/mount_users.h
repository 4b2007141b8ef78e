/* Who keeps a mount busy. */
#ifndef CLI_MOUNT_USERS_H
#define CLI_MOUNT_USERS_H

/* Says one line for each process that we can see using a path below the resolved mount point.
 * Returns how many there are. */
unsigned name_mount_users(const char *point);

#endif
