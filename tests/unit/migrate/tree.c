#include "tree.h"

#include "store/entry.h"
#include "store/file_lock.h"
#include "store/xattr.h"
#include "support.h"
#include "tree/locate.h"
#include "util/sys.h"

#include <fcntl.h>
#include <ftw.h>
#include <sodium.h>
#include <sys/param.h>

#define MAX_NAMES 64
#define LARGEST_WHOLE (256 * 1024)
#define CHUNK 65536

static struct store *building;
static uid_t tree_owner;

void tree_begin(struct store *store, uid_t owner)
{
        building = store;
        tree_owner = owner;
}

/* References end with the store. */
static struct inode *find(const char *path)
{
        struct location at;
        require(locate(&at, building, path, LOCATE_EXACT) == 0);
        return at.entry ? at.entry : at.dir;
}

static struct inode *make(const char *path, struct recipe recipe)
{
        struct path parent = join(path, NULL);
        char *slash = strrchr(parent.text, '/');
        *(slash ? slash : parent.text) = '\0';

        struct inode *inode;
        struct stat st;
        require(entry_make(find(parent.text), slash ? slash + 1 : path, &recipe, &inode, &st) == 0);
        return inode;
}

void tree_file(const char *path, off_t hole, off_t size)
{
        struct file *file;
        make(path, (struct recipe){ .mode = S_IFREG | 0644, .file = &file });

        size_t length = (size_t)(size - hole);
        uint8_t *data = malloc(length + 1);
        randombytes_buf(data, length);
        require(file_truncate(file, hole) == 0 && file_write(file, data, length, hole) == 0);
        file_put(file);
        free(data);
}

void tree_dir(const char *path)
{
        make(path, (struct recipe){ .mode = S_IFDIR | 0755 });
}

void tree_symlink(const char *path, const char *target)
{
        make(path, (struct recipe){ .target = target });
}

void tree_fifo(const char *path)
{
        make(path, (struct recipe){ .mode = S_IFIFO | 0640 });
}

void tree_link(const char *path, const char *existing)
{
        make(path, (struct recipe){ .original = find(existing) });
}

void tree_chmod(const char *path, mode_t mode)
{
        struct inode *inode = find(path);
        require(inode_chown(inode, tree_owner, tree_owner ? tree_owner : (gid_t)-1) == 0 ||
                geteuid() != 0);
        require(inode_chmod(inode, mode) == 0);
}

void tree_attribute(const char *path, const char *name, size_t size)
{
        uint8_t value[2048];
        randombytes_buf(value, size);
        int err = xattr_set(find(path), name, value, size, 0);
        require(err == 0 || err == -ENOTSUP);
}

void tree_damage(const char *path, off_t backing_offset)
{
        uint8_t byte;
        struct file *file;
        require(file_get(find(path), true, &file) == 0 &&
                pread(file->fd, &byte, 1, backing_offset) == 1);
        byte ^= 1;
        require(pwrite(file->fd, &byte, 1, backing_offset) == 1);
        file_put(file);
}

void tree_misplace(const char *path)
{
        char *backing = inode_path(find(path), NULL, PATH_BACKING, "", NULL);
        require(backing &&
                renameat(building->fd, backing, building->fd, strrchr(backing, '/') + 1) == 0);
        free(backing);
}

static int finish_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
        static long count;
        (void)type;
        (void)walk;
        if (tree_owner && st->st_uid != tree_owner)
                require(lchown(path, tree_owner, tree_owner) == 0);
        count++;
        struct timespec time = { .tv_sec = 1000000000 + count, .tv_nsec = count };
        return utimensat(AT_FDCWD, path, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW);
}

void tree_end(void)
{
        char root[PATH_MAX];
        require(realpath(fd_path(building->fd).text, root));
        require(nftw(root, finish_entry, 16, FTW_PHYS) == 0);
}

struct description {
        unsigned detail;
        FILE *out;
        size_t inode_count;
        ino_t inodes[MAX_NAMES];
};

static uint64_t digest(uint64_t earlier, const void *data, size_t length)
{
        uint64_t key[2] = { earlier }, result;
        crypto_shorthash((uint8_t *)&result, data, length, (const uint8_t *)key);
        return result;
}

/* A chunk that cannot be read counts too: damage must stay where it is. */
static void describe_content(struct description *d, struct inode *inode, off_t size)
{
        static uint8_t chunk[CHUNK];
        uint64_t sum = 0;
        for (off_t at = 0; at < size; at += CHUNK) {
                ssize_t length = WITH_FILE(inode, false, file_read(file, chunk, CHUNK, at));
                if (length < 0)
                        fprintf(d->out, " unreadable-at-%lld", (long long)at);
                sum = digest(sum, chunk, (size_t)MAX(length, 0));
        }
        fprintf(d->out, " size=%lld content=%llx", (long long)size, (unsigned long long)sum);
}

static void describe_attributes(struct description *d, struct inode *inode)
{
        char names[1024], value[2048];
        uint64_t sum = 0;
        ssize_t length = xattr_list(inode, names, sizeof(names));
        for (const char *name = names; name < names + length; name += strlen(name) + 1) {
                ssize_t size = xattr_get(inode, name, value, sizeof(value));
                sum += digest(digest(0, name, strlen(name)), value, (size_t)MAX(size, 0));
        }
        fprintf(d->out, " attributes=%llx", (unsigned long long)sum);
}

static void describe_links(struct description *d, const struct stat *st)
{
        size_t first = 0;
        while (first < d->inode_count && d->inodes[first] != st->st_ino)
                first++;
        require(d->inode_count < MAX_NAMES);
        d->inodes[d->inode_count++] = st->st_ino;
        fprintf(d->out, " inode=%zu links=%u", first, (unsigned)st->st_nlink);
}

static int by_name(const void *a, const void *b)
{
        const char *x = ((const struct raw_dirent *)a)->name,
                   *y = ((const struct raw_dirent *)b)->name;
        return strcmp(x ? x : "", y ? y : "");
}

static void describe(struct description *d, struct inode *inode, const char *path);

static void describe_children(struct description *d, struct inode *dir, const char *path)
{
        struct listing *listing;
        require(dir_list_shown(dir, &listing) == 0);
        qsort(listing->items, listing->count, sizeof(*listing->items), by_name);
        for (const struct raw_dirent *item = listing->items; item < listing->items + listing->count;
             item++) {
                struct inode *inode;
                struct stat st;
                if (item->class != ENTRY_LISTED)
                        continue;
                require(dir_lookup(dir, item->name, &inode, &st) == 0);
                describe(d, inode, join(path, item->name).text);
        }
        free(listing);
}

static void describe(struct description *d, struct inode *inode, const char *path)
{
        struct stat st;
        require(inode_stat(inode, &st) == 0);
        bool can_open = S_ISDIR(st.st_mode) || S_ISREG(st.st_mode);

        char target[PATH_MAX];
        fprintf(d->out, "%.60s type=%o", path, st.st_mode >> 12);
        if (S_ISREG(st.st_mode))
                describe_content(d, inode, st.st_size);
        if (S_ISLNK(st.st_mode) && inode_read_link(inode, target) == 0)
                fprintf(d->out, " target=%s", target);
        if (d->detail & WITH_ATTRIBUTES && can_open)
                describe_attributes(d, inode);
        if (d->detail & BUT_DISTURBED_TIMES && S_ISDIR(st.st_mode))
                st.st_mode |= S_IRWXU;
        if (d->detail & WITH_INODES)
                fprintf(d->out, " mode=%o owner=%u:%u", st.st_mode & ALLPERMS, st.st_uid,
                        st.st_gid);
        if (d->detail & (path[0] ? WITH_INODES : WITH_ROOT_TIME) &&
            !(d->detail & BUT_DISTURBED_TIMES &&
              (S_ISDIR(st.st_mode) || st.st_size > LARGEST_WHOLE)))
                fprintf(d->out, " time=%lld.%09ld", (long long)st.st_mtime, st.st_mtim.tv_nsec);
        if (d->detail & WITH_LINKS)
                describe_links(d, &st);
        fputc('\n', d->out);

        if (S_ISDIR(st.st_mode))
                describe_children(d, inode, path);
}

char *tree_describe(struct store *store, unsigned detail)
{
        char *text;
        size_t length;
        struct description d = { detail, open_memstream(&text, &length), 0, { 0 } };
        describe(&d, store->root, "");
        fclose(d.out);
        return text;
}
