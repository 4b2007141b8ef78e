/* Only the paths that /proc shows are compared, so a hung filesystem cannot hang the search. */
#include "cli/mount_users.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/mount_point.h"

static bool leads_within(int folder, const char *link, const char *point)
{
        char target[PATH_MAX];

        ssize_t length = readlinkat(folder, link, target, sizeof(target) - 1);
        if (length < 0)
                return false;
        target[length] = '\0';
        return path_is_within(target, point);
}

static bool has_open_file(int process, const char *point)
{
        const struct dirent *entry;
        bool found = false;

        int fd = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
                return false;
        DIR *folder = fdopendir(fd);
        if (!folder) {
                close(fd);
                return false;
        }
        while (!found && (entry = readdir(folder)))
                found = leads_within(fd, entry->d_name, point);
        closedir(folder);
        return found;
}

static FILE *open_text(int process, const char *name)
{
        int fd = openat(process, name, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
                return NULL;

        FILE *file = fdopen(fd, "r");
        if (!file)
                close(fd);
        return file;
}

static bool has_mapped_file(int process, const char *point)
{
        FILE *maps = open_text(process, "maps");
        bool found = false;
        char *line = NULL;
        size_t size = 0;

        if (!maps)
                return false;
        while (!found && getline(&line, &size, maps) > 0) {
                const char *path = strchr(line, '/');
                found = path && path_is_within(path, point);
        }
        free(line);
        fclose(maps);
        return found;
}

static const char *use_of(int process, const char *point)
{
        if (leads_within(process, "cwd", point))
                return "has its working directory there";
        if (leads_within(process, "root", point))
                return "has its root there";
        if (has_open_file(process, point))
                return "has a file open";
        return has_mapped_file(process, point) ? "runs or maps a file" : NULL;
}

static void name_user(int process, const char *pid, const char *use)
{
        FILE *file = open_text(process, "comm");
        char name[32];

        if (!file || !fgets(name, sizeof(name), file))
                name[0] = '\0';
        if (file)
                fclose(file);
        say("process %s (%.*s) %s", pid, (int)strcspn(name, "\n"), name, use);
}

unsigned name_mount_users(const char *point)
{
        DIR *processes = opendir("/proc");
        const struct dirent *entry;
        unsigned count = 0;

        if (!processes)
                return 0;
        while ((entry = readdir(processes))) {
                long pid = strtol(entry->d_name, NULL, 10);
                if (pid <= 0 || pid == getpid())
                        continue;
                int process =
                        openat(dirfd(processes), entry->d_name, O_PATH | O_DIRECTORY | O_CLOEXEC);
                if (process < 0)
                        continue;

                const char *use = use_of(process, point);
                if (use) {
                        name_user(process, entry->d_name, use);
                        count++;
                }
                close(process);
        }
        closedir(processes);
        return count;
}
