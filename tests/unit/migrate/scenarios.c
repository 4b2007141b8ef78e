#include "scenarios.h"

#include "disk.h"
#include "support.h"
#include "tree.h"

/* With this much free, a file of over 256 KiB is converted in place. */
#define TIGHT (512 * KIB)

static const char *long_name(const char *prefix)
{
        static char names[2][NAME_MAX + 1];
        static int turn;
        char *name = names[turn ^= 1];
        snprintf(name, sizeof(*names), "%s%0200d", prefix, 1);
        return name;
}

static void build_variety(void)
{
        tree_dir("dir");
        tree_dir(long_name("dir/"));
        tree_file("empty", 0, 0);
        tree_file("dir/sparse", 100 * KIB, 105 * KIB);
        tree_file(long_name("file"), 0, 600);
        tree_file("linked", 0, 5000);
        tree_link("dir/linked", "linked");
        tree_link(long_name("dir/link"), "linked");
        tree_symlink("dir/symlink", "../somewhere");
        tree_link("symlink", "dir/symlink");
        tree_fifo("fifo");
        tree_attribute("linked", "user.file", 40);
        tree_attribute("dir", "user.dir", 40);
        tree_attribute("", "user.root", 0);
        tree_chmod("linked", 04751);
}

static void build_closed(void)
{
        tree_dir("closed");
        tree_dir("closed/inner");
        tree_dir("read-only");
        tree_file("closed/inner/none", 0, 100);
        tree_link("read-only/none", "closed/inner/none");
        tree_file("read-only/write-only", 0, 100);
        tree_attribute("read-only/write-only", "user.file", 10);
        tree_attribute("closed", "user.dir", 10);
        tree_chmod("read-only/write-only", 0200);
        tree_chmod("closed/inner/none", 0);
        tree_chmod("closed/inner", 0600);
        tree_chmod("closed", 0);
        tree_chmod("read-only", 0555);
}

static void build_read_only(void)
{
        tree_dir("dir");
        tree_dir("dir/inner");
        tree_file("dir/file", 0, 100);
        tree_attribute("dir", "user.dir", 10);
        tree_chmod("dir/inner", 0500);
        tree_chmod("dir", 0555);
}

static void build_large(void)
{
        tree_dir("dir");
        tree_file("dir/large", 0, 530 * KIB + 1);
        tree_link("link", "dir/large");
        tree_attribute("link", "user.file", 10);
        tree_chmod("link", disk.user ? 04100 : 04500);
}

static void build_large_and_damaged(void)
{
        tree_file("large", 0, 600 * KIB);
        tree_file("small", 0, 10);
        tree_damage("large", 590 * KIB);
}

static void build_crowded(void)
{
        tree_dir("dir");
        tree_attribute("dir", "user.first", 1400);
        tree_attribute("dir", "user.second", 1400);
        tree_attribute("dir", "user.third", 100);
}

/* Too many names for one batch, since the disk is said to have few inodes to spare. */
static void build_many_links(void)
{
        tree_file("file", 0, 100);
        for (char name[] = "a"; name[0] < 'f'; name[0]++)
                tree_link(name, "file");
}

#define TEN "0123456789"
#define FIFTY TEN TEN TEN TEN TEN
#define LONG "dir/" FIFTY FIFTY FIFTY FIFTY

static void build_in_use(void)
{
        tree_dir("dir");
        tree_file("dir/one", 0, 9000);
        tree_file(LONG, 0, 600);
        tree_file("dir/linked", 0, 5000);
        tree_link("link", "dir/linked");
        tree_symlink("dir/symlink", "../somewhere");
        tree_attribute("link", "user.file", 40);
        tree_attribute("dir", "user.dir", 40);
}

/* What is created is under the new keys, so these rename in both directions between the two. */
static const struct action small_programs[][MAX_ACTIONS] = {
        { { WRITE, .path = "dir/one", .offset = 7000 },
          { TRUNCATE, .path = "link", .offset = 100 } },
        { { SET_ATTRIBUTE, .path = "dir" },
          { SET_ATTRIBUTE, .path = "link" },
          { RENAME, .path = "dir", "moved" } },
        { { CREATE, .path = "dir/new" }, { RENAME, .path = "dir/new", LONG } },
        { { CREATE, .path = "dir/new" }, { RENAME, .path = "dir/new", "dir/linked" } },
        { { CREATE, .path = "dir/new" }, { RENAME, .path = LONG, "dir/new" } },
        { { CREATE, .path = "dir/new" }, { EXCHANGE, .path = "dir/one", "dir/new" } },
        { { RENAME, .path = "dir/one", LONG }, { RENAME, .path = "dir/linked", "dir/symlink" } },
        { { LINK, .path = "dir/one", "dir/two" },
          { DELETE, .path = "dir/linked" },
          { DELETE, .path = LONG } },
        { { .verb = END } },
};

static const struct action large_programs[][MAX_ACTIONS] = {
        { { WRITE, .path = "link", .offset = 1000 },
          { WRITE, .path = "link", .offset = 528 * KIB } },
        { { TRUNCATE, .path = "link", .offset = 70 * KIB },
          { WRITE, .path = "link", .offset = 400 * KIB } },
        { { TRUNCATE, .path = "link" }, { WRITE, .path = "link" } },
        { { CREATE, .path = "dir/new" },
          { RENAME, .path = "dir/large", "dir/new" },
          { LINK, .path = "link", "third" } },
        { { DELETE, .path = "link" },
          { CREATE, .path = "dir/new" },
          { RENAME, .path = "dir/new", "dir/large" } },
        { { .verb = END } },
};

static void build_two_linked(void)
{
        tree_file("one", 0, 600);
        tree_link("one-too", "one");
        tree_file("two", 0, 700);
        tree_link("two-too", "two");
}

/* The two files go in different batches, so one of these renames an old file over a new one. */
static const struct action linked_programs[][MAX_ACTIONS] = {
        { { RENAME, .path = "one", "two" } },
        { { RENAME, .path = "two", "one" } },
        { { .verb = END } },
};

static void build_misplaced(void)
{
        tree_dir("dir");
        tree_file("dir/file", 0, 100);
        tree_file("file", 0, 200);
        tree_misplace("dir/file");
}

/* The deletion makes the misplaced entry's label its regular name, under the old keys. */
static const struct action misplaced_programs[][MAX_ACTIONS] = {
        { { WRITE, .path = "file (conflict copy)" }, { DELETE, .path = "file" } },
        { { .verb = END } },
};

static const struct settings usual = { WIDE_XOOFFF_WBC, 4096, false, 255 };
static const struct settings checked = { WIDE_XOOFFF_WBC, 4096, true, 255 };
static const struct settings small = { WIDE_ADIANTUM, 512, true, 143 };

static const struct scenario variety = { build_variety, &usual, &small, .new_key = true };
static const struct scenario closed = { build_closed, &usual, &checked, .unprivileged = true,
                                        .needs_root = true };
static const struct scenario large = { build_large, &usual, &small, .unprivileged = true,
                                       .free_space = TIGHT };
static const struct scenario damaged = {
        build_large_and_damaged, &checked,           &usual,
        .has_damage = true,      .is_variant = true, .free_space = TIGHT
};
static const struct scenario crowded = { build_crowded, &usual, &checked, .attribute_room = 3200 };
static const struct scenario many_links = { build_many_links, &usual, &checked, .free_inodes = 8 };
static const struct scenario fuse = { build_variety, &small, &usual, .ignores_syncfs = true,
                                      .is_variant = true };
static const struct scenario no_holes = { build_large,        &usual,
                                          &checked,           .cannot_punch = true,
                                          .is_variant = true, .free_space = TIGHT };

#define IN_USE build_in_use, &usual, &small, .new_key = true, .free_inodes = 8, .is_variant = true
#define LARGE build_large, &usual, &small, .free_space = TIGHT, .is_variant = true

static const struct scenario online = { IN_USE, .online = true, .programs = small_programs };
static const struct scenario online_large = { LARGE, .online = true, .programs = large_programs };
static const struct scenario online_variety = { build_variety, &usual, &small, .online = true };
static const struct scenario online_read_only = {
        build_read_only, &usual, &checked, .online = true, .unprivileged = true, .is_tiny = true
};
static const struct scenario online_linked = {
        build_two_linked,           &usual,         &checked,
        .free_inodes = 3,           .online = true, .is_tiny = true,
        .programs = linked_programs
};
static const struct scenario online_misplaced = { build_misplaced,
                                                  &usual,
                                                  &checked,
                                                  .has_conflict = true,
                                                  .online = true,
                                                  .is_tiny = true,
                                                  .programs = misplaced_programs };
static const struct scenario cancel = { IN_USE, .cancels = true };
static const struct scenario cancel_large = { LARGE, .cancels = true };
static const struct scenario online_cancel = { IN_USE, .online = true, .cancels = true,
                                               .programs = small_programs };
static const struct scenario online_cancel_large = { LARGE, .online = true, .cancels = true,
                                                     .programs = large_programs };

const struct named_scenario scenarios[] = {
        { "variety", &variety },
        { "closed", &closed },
        { "large", &large },
        { "damaged", &damaged },
        { "crowded", &crowded },
        { "many-links", &many_links },
        { "fuse", &fuse },
        { "no-holes", &no_holes },
        { "online", &online },
        { "online-large", &online_large },
        { "online-variety", &online_variety },
        { "online-read-only", &online_read_only },
        { "online-linked", &online_linked },
        { "online-misplaced", &online_misplaced },
        { "cancel", &cancel },
        { "cancel-large", &cancel_large },
        { "online-cancel", &online_cancel },
        { "online-cancel-large", &online_cancel_large },
        { NULL, NULL },
};
