#include "cli/tree.h"

#include <string.h>

#include "cli/message.h"

int tree_open(struct tree *tree, const char *path, enum volume_use use)
{
        struct access *access = &tree->access;

        tree->at = (struct location){ .folder = FOLDER_CLOSED };
        int status = access_open(access, path, use);
        if (!status && use == USE_WRITE)
                status = access_report(access, volume_check_not_migrating(&access->volume));
        return status;
}

int tree_unlock(struct tree *tree, const struct secret_source *source)
{
        int status = access_unlock(&tree->access, source);
        if (!status)
                keyring_init(&tree->ring, &tree->access.store, &tree->access.volume);
        return status;
}

int tree_locate(struct tree *tree, const char *path, enum locate_mode mode)
{
        struct folder root;

        if (!path)
                path = "/";
        location_close(&tree->at);
        int err = folder_open_volume(&root, &tree->ring);
        if (!err)
                err = folder_locate(&tree->at, &root, path, mode);
        folder_close(&root);

        switch (err) {
        case 0:
                return 0;
        case -ENOENT:
                return fail(EXIT_FAILED, "%s: no such file or directory in the volume", path);
        case -EXDEV:
                return fail(EXIT_FAILED, "%s: leads out of the volume", path);
        case -EIO:
                return fail(EXIT_DAMAGE, "%s: leads through a damaged entry", path);
        default:
                if (err == -ELOOP && mode == LOCATE_MAKE)
                        return fail(EXIT_FAILED, "%s: leads through a symlink", path);
                return fail(EXIT_FAILED, "%s: %s", path, strerror(-err));
        }
}

void tree_close(struct tree *tree)
{
        location_close(&tree->at);
        access_close(&tree->access);
}

void hint_repair(const struct tree *tree)
{
        const char *path = tree->access.path;

        if (tree->access.store.target)
                hint("finish the migration with 'xoofs migrate %s', then repair with 'xoofs check "
                     "--repair'",
                     quoted(path));
        else
                hint("run 'xoofs check --repair %s'", quoted(path));
}
