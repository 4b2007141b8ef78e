/* Names, directories, symlinks and attributes. */
#include "fixture.h"

#include "format/base64.h"
#include "format/seal.h"
#include "store/dirid.h"
#include "store/key_probe.h"
#include "store/probe.h"
#include "store/reach.h"
#include "store/readdir.h"
#include "store/xattr.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct fixture fixture;

static int set_up(void **state)
{
        (void)state;
        struct settings settings = default_settings();
        settings.name_max = 143;
        fixture_open(&fixture, settings);
        return 0;
}

static int tear_down(void **state)
{
        (void)state;
        fixture_close(&fixture);
        return 0;
}

static const char *name_of_length(size_t length)
{
        static char text[PATH_MAX + 1];
        memset(text, 'n', length);
        text[length] = '\0';
        return text;
}

#define ROOT (fixture.store.root)

static int try_to_make(struct inode *dir, const char *name, struct recipe recipe,
                       struct inode **inode)
{
        struct stat st;
        return entry_make(dir, name, &recipe, inode, &st);
}

/* References that a test keeps end with the store. */
static struct inode *make(struct inode *dir, const char *name, mode_t mode)
{
        struct inode *inode;
        assert_int_equal(try_to_make(dir, name, (struct recipe){ .mode = mode }, &inode), 0);
        return inode;
}

static struct inode *create(struct inode *dir, const char *name)
{
        return make(dir, name, S_IFREG | 0644);
}

/* Relative to the fixture's folder. Valid until the next call but one. */
static const char *backing(const struct inode *inode)
{
        static char paths[2][PATH_MAX];
        static int turn;
        char *path = inode_path(inode, NULL, PATH_BACKING, ".", NULL);
        snprintf(paths[turn ^= 1], PATH_MAX, "%s", path);
        free(path);
        return paths[turn];
}

static int listed(struct inode *dir)
{
        struct dirent_copy copies[8];
        return dir_read(dir, 0, copies, 8);
}

static int count_backing(void *context, const struct sys_dirent *entry)
{
        (void)entry;
        ++*(int *)context;
        return 0;
}

static int backing_entries(const struct inode *dir)
{
        int count = 0, fd = openat(fixture.folder, backing(dir), O_PATH);
        assert_int_equal(sys_scan(fd, count_backing, &count), 0);
        close(fd);
        return count;
}

/* Returns NULL if there is no such entry. */
static struct inode *look_up(const char *name)
{
        struct inode *inode;
        struct stat st;
        int err = dir_lookup(ROOT, name, &inode, &st);
        assert_true(err == 0 || err == -ENOENT);
        return inode;
}

static void names_of_every_length_come_back(void **state)
{
        (void)state;
        const struct dir_id id = { { 1, 2, 3 } };
        for (size_t length = 1; length <= 255; length++) {
                struct stored_name stored;
                struct plain_name plain;
                assert_int_equal(name_encode(fixture.keys, &id, name_of_length(length), &stored),
                                 0);
                assert_int_equal(name_shape(stored.entry), length > 80 ? SHAPE_LONG : SHAPE_SHORT);
                assert_true(name_decode(fixture.keys, length > 80 ? stored.side : stored.entry,
                                        &plain));
                assert_string_equal(plain.text, name_of_length(length));
                assert_memory_equal(&plain.id, &id, sizeof(id));
        }
        struct stored_name stored;
        assert_int_equal(name_encode(fixture.keys, &id, name_of_length(256), &stored),
                         -ENAMETOOLONG);
}

static bool block_deciphers(const char *bytes, size_t count, size_t length)
{
        uint8_t block[NAME_BLOCK_MAX] = { 0 };
        char text[STORED_NAME_MAX + 1];
        struct plain_name plain;
        memcpy(block + DIR_ID_SIZE, bytes, count);
        encipher(&(struct tweak_params){ .keys = fixture.keys, .kind = KIND_NAME }, block, block,
                 length, 1);
        base64_encode(text, block, length);
        return name_decode(fixture.keys, text, &plain);
}

#define ZEROS "\0\0\0\0\0\0\0\0"

static void only_well_formed_names_decipher(void **state)
{
        (void)state;
        assert_true(block_deciphers(ZEROS "a", 9, 32));
        assert_false(block_deciphers(ZEROS "a", 9, 64));
        assert_false(block_deciphers(ZEROS, 8, 32));
        assert_false(block_deciphers(ZEROS ".", 9, 32));
        assert_false(block_deciphers(ZEROS "..", 10, 32));
        assert_false(block_deciphers(ZEROS "a/b", 11, 32));
        assert_false(block_deciphers(ZEROS "a\0b", 11, 32));
        assert_false(block_deciphers("\0\0\0\0\0\0\0xa", 9, 32));
}

static void only_the_canonical_base64_is_read(void **state)
{
        (void)state;
        uint8_t bytes[8];
        assert_int_equal(base64_decode(bytes, sizeof(bytes), "_-8", 3), 2);
        assert_memory_equal(bytes, "\xff\xef", 2);

        static const char *const wrong[] = { "_-9", "_-8=", "/+8", "\xc3-8", "A", "_ -8" };
        for (size_t i = 0; i < sizeof(wrong) / sizeof(wrong[0]); i++)
                assert_int_equal(base64_decode(bytes, sizeof(bytes), wrong[i], strlen(wrong[i])),
                                 -1);
}

static void a_lost_id_file_is_restored_without_changing_the_time(void **state)
{
        (void)state;
        create(ROOT, name_of_length(200));
        assert_int_equal(unlinkat(fixture.folder, DIR_ID_FILE, 0), 0);
        assert_int_equal(futimens(fixture.folder, (struct timespec[]){ { 5, 6 }, { 7, 8 } }), 0);

        for (int writable = 0; writable < 2; writable++) {
                fixture_reopen_store(&fixture, writable);
                assert_non_null(look_up(name_of_length(200)));
                assert_int_equal(backing_entries(ROOT), 2 + writable);
        }
        struct stat st;
        assert_int_equal(fstat(fixture.folder, &st), 0);
        assert_int_equal(st.st_mtim.tv_sec, 7);
        assert_int_equal(st.st_mtim.tv_nsec, 8);
}

static void reading_draws_no_id(void **state)
{
        (void)state;
        assert_null(look_up("a"));
        assert_int_equal(listed(ROOT), 0);
        assert_int_equal(backing_entries(ROOT), 0);
}

static void side_files_come_and_go_with_their_entries(void **state)
{
        (void)state;
        char one[NAME_MAX + 1], other[NAME_MAX + 1];
        struct inode *again;
        stpcpy(one, name_of_length(100));
        stpcpy(other, name_of_length(101));

        struct inode *first = create(ROOT, one);
        assert_int_equal(try_to_make(ROOT, one, (struct recipe){ .mode = S_IFREG }, &again),
                         -EEXIST);
        assert_int_equal(entry_rename(ROOT, one, ROOT, other, 0), 0);
        assert_int_equal(backing_entries(ROOT), 3);

        struct inode *second = create(ROOT, one);
        assert_int_equal(entry_rename(ROOT, one, ROOT, other, RENAME_EXCHANGE), 0);
        assert_int_equal(listed(ROOT), 2);
        assert_ptr_equal(look_up(one), first);
        assert_ptr_equal(look_up(other), second);
        assert_int_equal(entry_remove(ROOT, one, false), 0);
        assert_int_equal(entry_remove(ROOT, other, false), 0);
        assert_int_equal(backing_entries(ROOT), 1);
}

static void a_misplaced_entry_is_shown_and_keeps_its_directory(void **state)
{
        (void)state;
        struct inode *file = create(ROOT, "file"), *dir = make(ROOT, "dir", S_IFDIR | 0755);
        char moved[2 * PATH_MAX];
        snprintf(moved, sizeof(moved), "%s/%s", backing(dir), backing(file));

        assert_int_equal(renameat(fixture.folder, backing(file), fixture.folder, moved), 0);
        assert_int_equal(listed(dir), 1);
        assert_int_equal(entry_remove(ROOT, "dir", true), -ENOTEMPTY);
        assert_int_equal(backing_entries(dir), 2);

        assert_int_equal(unlinkat(fixture.folder, moved, 0), 0);
        assert_int_equal(unlinkat(fixture.folder, backing(create(dir, name_of_length(99))), 0), 0);
        assert_int_equal(entry_remove(ROOT, "dir", true), 0);
}

static void the_root_tells_its_own_keys_from_others(void **state)
{
        (void)state;
        static const uint8_t other[MASTER_KEY_SIZE];
        const struct settings *settings = &fixture.keys->settings;
        int root = fixture.folder;
        assert_int_equal(mkdirat(root, "lost+found", 0700), 0);
        const struct volume volume = { .root = root };
        assert_int_equal(probe_name_max(&volume), 255);
        assert_int_equal(key_probe_root(&volume, NULL, NULL), ROOT_BLANK);

        assert_int_equal(store_create_root(&fixture.store), 0);
        for (int without_id = 0; without_id < 2; without_id++) {
                assert_int_equal(key_probe_root(&volume, fixture.master, settings), ROOT_OURS);
                assert_int_equal(key_probe_root(&volume, other, settings), ROOT_FOREIGN);
                assert_int_equal(key_probe_root(&volume, NULL, NULL), ROOT_FOREIGN);
                create(ROOT, without_id ? "a" : "b");
                unlinkat(root, DIR_ID_FILE, 0);
        }
}

static void symlinks_keep_their_targets_up_to_the_limit(void **state)
{
        (void)state;
        static const size_t lengths[] = { 1, 2, 3, 100, 3039 };
        struct inode *link;
        for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++) {
                char target[PATH_MAX];
                struct stat st;
                assert_int_equal(
                        try_to_make(ROOT, "link",
                                    (struct recipe){ .target = name_of_length(lengths[i]) }, &link),
                        0);
                assert_int_equal(inode_read_link(link, target), 0);
                assert_string_equal(target, name_of_length(lengths[i]));
                assert_int_equal(inode_stat(link, &st), 0);
                assert_int_equal(st.st_size, lengths[i]);
                assert_int_equal(entry_remove(ROOT, "link", false), 0);
        }
        assert_int_equal(
                try_to_make(ROOT, "link", (struct recipe){ .target = name_of_length(3040) }, &link),
                -ENAMETOOLONG);
}

static void a_file_without_a_name_can_be_given_one(void **state)
{
        (void)state;
        struct inode *nameless, *named;
        int err = try_to_make(ROOT, NULL, (struct recipe){ .mode = S_IFREG | 0600 }, &nameless);
        if (err == -EOPNOTSUPP) {
                print_message("skipped: /var/tmp has no O_TMPFILE\n");
                skip();
        }
        assert_int_equal(err, 0);
        assert_int_equal(WITH_FILE(nameless, true, file_write(file, "kept", 4, 0)), 0);
        assert_int_equal(listed(ROOT), 0);
        assert_int_equal(try_to_make(ROOT, "name", (struct recipe){ .original = nameless }, &named),
                         0);
        assert_ptr_equal(named, nameless);

        char text[8] = "";
        fixture_reopen_store(&fixture, false);
        named = look_up("name");
        assert_int_equal(WITH_FILE(named, false, file_read(file, text, sizeof(text), 0)), 4);
        assert_string_equal(text, "kept");
}

static void a_hard_link_is_one_inode_also_when_the_known_name_has_gone(void **state)
{
        (void)state;
        struct inode *same;
        assert_int_equal(
                try_to_make(ROOT, "b", (struct recipe){ .original = create(ROOT, "a") }, &same), 0);
        fixture_reopen_store(&fixture, true);

        struct inode *a = look_up("a");
        assert_int_equal(entry_remove(ROOT, "a", false), 0);
        assert_ptr_equal(look_up("b"), a);
        assert_ptr_not_equal(create(ROOT, "a"), a);
}

static uint64_t number_of(const char *name, bool shows)
{
        struct inode *inode;
        struct stat st;
        assert_int_equal(dir_lookup(ROOT, name, &inode, &st), 0);
        if (shows)
                inode_show_number(inode);
        inode_unref(inode);
        return st.st_ino;
}

static void a_drawn_number_is_kept_only_for_a_directory_or_once_it_is_shown(void **state)
{
        (void)state;
        create(ROOT, "file");
        make(ROOT, "dir", S_IFDIR | 0755);
        fixture_reopen_store(&fixture, true);
        fixture.store.fs.lasting_numbers = false;

        number_of("file", false);
        assert_int_equal(fixture.store.table->drawn_numbers.count, 0);
        uint64_t file = number_of("file", true), dir = number_of("dir", false);
        assert_int_equal(number_of("file", false), file);
        assert_int_equal(number_of("file", false), file);
        assert_int_equal(number_of("dir", false), dir);
}

/* Two of the names are searched out to share a hash. Once the one in front has gone, the other must
 * not slip back to where a reader has been already. */
static void entries_whose_offsets_collide_are_all_listed_and_stay_put(void **state)
{
        (void)state;
        struct hash_table seen = { 0 };
        char names[2][24];
        assert_int_equal(store_create_root(&fixture.store), 0);
        for (uintptr_t n = 1, other = 0; !other; n++) {
                snprintf(names[0], sizeof(*names), "%lu", (unsigned long)n);
                uint64_t offset = table_name_key(ROOT, names[0]) % ENTRY_OFFSETS;
                other = map_get(&seen, offset);
                snprintf(names[1], sizeof(*names), "%lu", (unsigned long)other);
                assert_int_equal(map_put(&seen, offset, n), 0);
        }
        hash_clear(&seen, free);
        create(ROOT, names[0]);
        create(ROOT, names[1]);

        struct dirent_copy both[2], rest;
        assert_int_equal(dir_read(ROOT, 0, both, 2), 2);
        assert_int_equal(both[1].item.offset, both[0].item.offset + 1);
        assert_int_equal(entry_remove(ROOT, both[0].name, false), 0);
        dir_read_end(ROOT);
        assert_int_equal(dir_read(ROOT, both[0].item.offset, &rest, 1), 1);
        assert_string_equal(rest.name, both[1].name);
}

static void attributes_are_stored_listed_and_removed(void **state)
{
        (void)state;
        char buffer[64];
        int err = xattr_set(ROOT, "user.note", "kept", 4, 0);
        if (err == -EOPNOTSUPP) {
                print_message("skipped: /var/tmp has no extended attributes\n");
                skip();
        }
        assert_int_equal(err, 0);
        assert_int_equal(xattr_get(ROOT, "user.note", NULL, 0), 4);
        assert_int_equal(xattr_get(ROOT, "user.note", buffer, 3), -ERANGE);
        assert_int_equal(xattr_get(ROOT, "user.note", buffer, 4), 4);
        assert_memory_equal(buffer, "kept", 4);
        assert_int_equal(xattr_list(ROOT, buffer, sizeof(buffer)), sizeof("user.note"));
        assert_string_equal(buffer, "user.note");

        assert_int_equal(xattr_set(ROOT, name_of_length(145), "", 0, 0), -ERANGE);
        assert_int_equal(xattr_get(ROOT, name_of_length(145), NULL, 0), -ENODATA);
        assert_int_equal(xattr_remove(ROOT, "user.note"), 0);
        assert_int_equal(xattr_get(ROOT, "user.note", NULL, 0), -ENODATA);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
        const struct CMUnitTest tests[] = {
                TEST(names_of_every_length_come_back),
                TEST(only_well_formed_names_decipher),
                TEST(only_the_canonical_base64_is_read),
                TEST(a_lost_id_file_is_restored_without_changing_the_time),
                TEST(reading_draws_no_id),
                TEST(side_files_come_and_go_with_their_entries),
                TEST(a_misplaced_entry_is_shown_and_keeps_its_directory),
                TEST(the_root_tells_its_own_keys_from_others),
                TEST(symlinks_keep_their_targets_up_to_the_limit),
                TEST(a_file_without_a_name_can_be_given_one),
                TEST(a_hard_link_is_one_inode_also_when_the_known_name_has_gone),
                TEST(a_drawn_number_is_kept_only_for_a_directory_or_once_it_is_shown),
                TEST(entries_whose_offsets_collide_are_all_listed_and_stay_put),
                TEST(attributes_are_stored_listed_and_removed),
        };
        return cmocka_run_group_tests(tests, NULL, NULL);
}
