/* xoofs unmount */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/mount_point.h"
#include "cli/mount_users.h"

/* File managers and indexers hold a mount for a moment. */
#define BUSY_TRIES 5
#define BUSY_PAUSE_MICROSECONDS 50000

#define QUIET_WAIT_SECONDS 5
#define LONGEST_WAIT_SECONDS 600

/* The three below return an exit code, after a message unless it is EXIT_BUSY. */

static int detach_as_user(const char *point, bool lazily)
{
        const char *argv[] = { "fusermount3", lazily ? "-uz" : "-u", "--", point, NULL };
        char complaint[PATH_MAX + 256];
        struct child child;
        size_t length = 0;
        ssize_t count;

        int err = child_start(&child, argv, STDERR_FILENO);
        if (err)
                return fail(EXIT_FAILED, "cannot run fusermount3, from the package fuse3: %s",
                            strerror(-err));
        while ((count = read(child.output, complaint + length, sizeof(complaint) - 1 - length)) > 0)
                length += (size_t)count;
        complaint[length] = '\0';
        if (child_wait(&child) == 0)
                return EXIT_DONE;

        /* Its exit status tells nothing, and it never translates its messages. */
        if (strstr(complaint, strerror(EBUSY)))
                return EXIT_BUSY;
        say("%.*s", (int)strcspn(complaint, "\n"), complaint);
        hint("only root and the user who mounted it can unmount it");
        return EXIT_FAILED;
}

static int detach(const char *point, bool lazily)
{
        if (umount2(point, UMOUNT_NOFOLLOW | (lazily ? MNT_DETACH : 0)) == 0)
                return EXIT_DONE;
        if (errno == EPERM)
                return detach_as_user(point, lazily);
        if (errno == EBUSY)
                return EXIT_BUSY;
        return fail(EXIT_FAILED, "%s: cannot unmount: %s", point, strerror(errno));
}

static int detach_patiently(const char *point)
{
        int status = detach(point, false);

        for (int i = 1; status == EXIT_BUSY && i < BUSY_TRIES; i++) {
                usleep(BUSY_PAUSE_MICROSECONDS);
                status = detach(point, false);
        }
        return status;
}

static void explain_busy(const char *name, const struct mount_entry *mount)
{
        struct mount_entry below;

        say("%s: the mount is busy", name);
        unsigned users = name_mount_users(mount);
        if (mount_find_below(&below, mount->point))
                hint("unmount %s first", quoted(below.point));
        else if (users)
                hint("close those files and leave those directories, then try again");
        else
                hint("no process of yours uses it; as root, 'fuser -vm %s' shows them all",
                     quoted(name));
}

static int await_daemon(const char *name, const struct mount_entry *mount)
{
        struct mount_entry other;

        if (mount_find_device(&other, mount->device) && strcmp(other.source, mount->source) == 0 &&
            strcmp(other.point, mount->point) != 0) {
                say("%s: unmounted, but the volume is still mounted on %s", name, other.point);
                return EXIT_DONE;
        }
        if (mount_point_await_daemon(mount->point, QUIET_WAIT_SECONDS))
                return EXIT_DONE;

        say("%s: unmounted; waiting for the daemon, which is still writing or also serves a "
            "container",
            name);
        if (mount_point_await_daemon(mount->point, LONGEST_WAIT_SECONDS))
                return EXIT_DONE;
        return fail(EXIT_BUSY, "%s: the daemon is still running", name);
}

static int refuse_unmounted(const char *name)
{
        struct mount_entry mount;

        if (access(name, F_OK) < 0)
                return fail(EXIT_FAILED, "%s: %s", name, strerror(errno));
        say("%s: no xoofs volume is mounted there", name);
        if (mount_find_of_volume(&mount, name))
                hint("that is the volume; run 'xoofs unmount %s'", quoted(mount.point));
        else
                hint("'findmnt -t " MOUNT_TYPE "' lists the mounts");
        return EXIT_FAILED;
}

int cmd_unmount(const struct arguments *arguments)
{
        const char *name = arguments->operands[0];
        struct mount_entry mount;
        const char *point = mount.point;

        if (!mount_find_on_path(&mount, name))
                return refuse_unmounted(name);
        if (chdir("/") < 0)
                return fail(EXIT_FAILED, "cannot enter /: %s", strerror(errno));

        /* Nothing more can be written to a stale mount, so its users need not be waited for. */
        if (mount_point_is_stale(point)) {
                int status = detach(point, true);
                if (!status)
                        say("%s: cleared a stale mount, whose daemon had died", name);
                return status;
        }

        int status = detach_patiently(point);
        if (status == EXIT_BUSY)
                explain_busy(name, &mount);
        return status ? status : await_daemon(name, &mount);
}
