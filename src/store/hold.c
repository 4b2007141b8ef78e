#include "store/hold.h"

#include "store/backing.h"
#include "store/header.h"
#include "store/scratch.h"

#include <string.h>
#include <sys/file.h>

struct file_state hold_latest(const struct hold *hold)
{
        pthread_mutex_lock(&hold->file->lock);
        struct file_state state = hold->file->state;
        pthread_mutex_unlock(&hold->file->lock);
        return state;
}

void hold_publish(const struct hold *hold)
{
        pthread_mutex_lock(&hold->file->lock);
        hold->file->state = hold->state;
        pthread_mutex_unlock(&hold->file->lock);
}

void hold_invalidate(struct hold *hold)
{
        hold->state.loaded = false;
        hold->state.clean_tail = false;
        hold_publish(hold);
}

static int read_state(const struct store_file *file, struct file_state *state)
{
        struct stat st;
        if (fstat(file->fd, &st) < 0)
                return -errno;
        if (!S_ISREG(st.st_mode))
                return -EINVAL;

        *state = (struct file_state){ .loaded = true,
                                      .size = content_size_of(&file->keys->settings, st.st_size),
                                      .backing_size = st.st_size };
        if (state->size == 0)
                return 0;

        int err = header_read(file, state);
        struct overlay *overlay = file->store->overlay;
        if (err || !overlay || file->keys != file->store->keys || state->header != HEADER_VALID)
                return err;
        state->replaced = overlay->find(overlay, file->fd, state->nonce, &state->replacement);
        return state->replaced < 0 ? (int)state->replaced : 0;
}

bool hold_is_outdated(struct hold *hold)
{
        struct stat st;
        struct file_state now = { 0 };
        if (hold->state.size == 0 || fstat(hold->file->fd, &st) < 0)
                return false;
        if (st.st_size >= hold->state.backing_size && header_read(hold->file, &now) == 0 &&
            memcmp(now.nonce, hold->state.nonce, NONCE_SIZE) == 0)
                return false;
        hold_invalidate(hold);
        return true;
}

static int load(struct hold *hold)
{
        pthread_mutex_lock(&hold->file->resize);
        hold->state = hold_latest(hold);
        int err = 0;
        if (!hold->state.loaded) {
                err = read_state(hold->file, &hold->state);
                if (!err)
                        hold_publish(hold);
        }
        pthread_mutex_unlock(&hold->file->resize);
        return err;
}

static void acquire(struct hold *hold, struct store_file *file, struct range range)
{
        bool shared = file->store->shared;
        *hold = (struct hold){ .file = file, .settings = &file->keys->settings, .range = range };
        if (shared)
                hold->range = (struct range){ .last = UINT64_MAX, .exclusive = true };
        range_acquire(&file->sectors, &hold->range);

        if (shared) {
                /* This orders the mounts that see each other's locks. Others cannot be ordered. */
                flock(file->fd, range.exclusive ? LOCK_EX : LOCK_SH);
                hold_invalidate(hold);
        }
        hold->state = hold_latest(hold);
}

void hold_blindly(struct hold *hold, struct store_file *file)
{
        acquire(hold, file, (struct range){ .last = UINT64_MAX, .exclusive = true });
}

int hold_sectors(struct hold *hold, struct store_file *file, uint64_t first, uint64_t last,
                 bool exclusive)
{
        acquire(hold, file, (struct range){ .first = first, .last = last, .exclusive = exclusive });
        hold->scratch = scratch();
        int err = hold->scratch ? 0 : -ENOMEM;
        if (!err && !hold->state.loaded)
                err = load(hold);
        if (err)
                hold_release(hold);
        return err;
}

int hold_whole(struct hold *hold, struct store_file *file)
{
        return hold_sectors(hold, file, 0, UINT64_MAX, true);
}

void hold_release(struct hold *hold)
{
        if (hold->file->store->shared)
                flock(hold->file->fd, LOCK_UN);
        range_release(&hold->file->sectors, &hold->range);
}
