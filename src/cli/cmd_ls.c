#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "cli/access.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "tree/walk.h"

static void print_mode(mode_t mode)
{
        char text[] = "?rwxrwxrwx";

        text[0] = "?pc?d?b?-?l?s???"[(mode & S_IFMT) >> 12];
        for (unsigned bit = 0; bit < 9; bit++)
                if (!(mode & (S_IRUSR >> bit)))
                        text[1 + bit] = '-';
        if (mode & S_ISUID)
                text[3] = mode & S_IXUSR ? 's' : 'S';
        if (mode & S_ISGID)
                text[6] = mode & S_IXGRP ? 's' : 'S';
        if (mode & S_ISVTX)
                text[9] = mode & S_IXOTH ? 't' : 'T';
        fputs(text, stdout);
}

/* Looking a name up can read a whole file, and neighbours mostly have the same owner. */
static void print_owner(const struct stat *st)
{
        static const struct passwd *user;
        static const struct group *group;

        if (!user || user->pw_uid != st->st_uid)
                user = getpwuid(st->st_uid);
        if (!group || group->gr_gid != st->st_gid)
                group = getgrgid(st->st_gid);

        if (user)
                printf(" %-8s", user->pw_name);
        else
                printf(" %-8u", st->st_uid);
        if (group)
                printf(" %-8s", group->gr_name);
        else
                printf(" %-8u", st->st_gid);
}

static void print_attributes(const struct stat *st)
{
        char when[64] = "?";
        struct tm local;

        print_mode(st->st_mode);
        printf(" %2lu", (unsigned long)st->st_nlink);
        print_owner(st);
        if (S_ISCHR(st->st_mode) || S_ISBLK(st->st_mode))
                printf(" %5u, %4u", major(st->st_rdev), minor(st->st_rdev));
        else
                printf(" %11lld", (long long)st->st_size);
        if (localtime_r(&st->st_mtime, &local))
                strftime(when, sizeof(when), "%Y-%m-%d %H:%M", &local);
        printf(" %s ", when);
}

static int print_item(struct inode *dir, const struct raw_dirent *item, bool in_full)
{
        struct stat st = { 0 };
        struct inode *inode = NULL;
        char target[PATH_MAX];

        int err = in_full ? dir_get_shown(dir, item, &inode, &st) : 0;
        if (err)
                return fail(EXIT_FAILED, "%s: %s", item->name, error_text(err));
        if (in_full)
                print_attributes(&st);
        print_name(item->name);
        if (S_ISLNK(st.st_mode) && !(err = inode_read_link(inode, target))) {
                fputs(" -> ", stdout);
                print_name(target);
        }
        putchar('\n');
        inode_unref(inode);

        if (err == ERR_DAMAGED)
                return fail(EXIT_DAMAGE, "%s: the symlink's target is damaged", item->name);
        return err ? fail(EXIT_FAILED, "%s: %s", item->name, error_text(err)) : 0;
}

struct lister {
        struct walk walk;
        const struct arguments *arguments;
        unsigned long hidden;
        int status; /* the exit code of the first failure */
};

static void note_status(struct walk *walk, int status)
{
        struct lister *lister = (struct lister *)walk;
        lister->status = lister->status ? lister->status : status;
}

static void report(const struct walk_entry *entry, const char *action, int err)
{
        char *path = walk_path(entry, PATH_PLAIN);

        fflush(stdout);
        note_status(entry->dir->walk, fail(EXIT_FAILED, "%s: cannot %s: %s", path ? path : "?",
                                           action, error_text(err)));
        free(path);
}

static bool print_dir(struct walk_dir *dir)
{
        struct lister *lister = (struct lister *)dir->walk;
        const struct listing *listing = dir->listing;

        if (lister->arguments->recursive) {
                char *path = walk_path(DIR_ITSELF(dir), PATH_PLAIN);
                fputs(dir->parent ? "\n" : "", stdout);
                print_name(path ? path : "?");
                puts(":");
                free(path);
        }
        listing_sort(dir->listing);
        for (const struct raw_dirent *item = listing->items; item < listing->items + listing->count;
             item++) {
                if (item->class == ENTRY_LISTED)
                        note_status(dir->walk,
                                    print_item(dir->inode, item, lister->arguments->long_listing));
                lister->hidden += is_hidden_content(item);
                note_status(dir->walk, item->class == ENTRY_UNREADABLE ? EXIT_FAILED : 0);
        }
        if (listing->incomplete) {
                fflush(stdout);
                lister->status =
                        fail(EXIT_FAILED, "the filesystem has listed only a part of the directory");
        }
        return lister->arguments->recursive;
}

static bool is_subdirectory(struct walk_entry *entry)
{
        return entry->item->class == ENTRY_LISTED && S_ISDIR(entry->st.st_mode);
}

static int list(struct access *access, const struct arguments *arguments)
{
        static const struct walk_ops ops = { .enter = print_dir,
                                             .visit = is_subdirectory,
                                             .fail = report };
        const char *path = arguments->operands[1];
        int status = access_unlock(access, &arguments->secret);
        if (status || (status = access_locate(access, path, LOCATE_PARENT)))
                return status;

        tzset();
        if (access->at.entry)
                return print_item(access->at.dir, &(struct raw_dirent){ .name = access->at.name },
                                  arguments->long_listing);

        struct reporter reporter = { 0 };
        struct lister lister = { { &ops, &reporter, .top = path && path[0] ? path : ".",
                                   .as_shown = true },
                                 .arguments = arguments };
        walk_run(&lister.walk, &access->at);
        fflush(stdout);
        if (lister.hidden) {
                say("%lu more %s cannot be listed", lister.hidden,
                    plural(lister.hidden, "entry", "entries"));
                hint_repair(access);
        }
        return lister.status;
}

int cmd_ls(const struct arguments *arguments)
{
        return run_on_volume(list, arguments, USE_FOLLOW);
}
