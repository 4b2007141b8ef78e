#include "store/saved_times.h"

static ssize_t index_of(const struct journal *journal, const struct inode *inode)
{
        for (size_t i = 0; i < journal->attrs_count; i++)
                if (journal->attrs[i].holder == inode)
                        return (ssize_t)i;
        return -1;
}

bool saved_times_has(const struct journal *journal, const struct inode *inode)
{
        return index_of(journal, inode) >= 0;
}

void saved_times_add(struct journal *journal, struct inode *inode, struct tag tag,
                     const struct stat *st)
{
        if (journal->attrs_count == MAX_SAVED_TIMES)
                return;
        journal->attrs[journal->attrs_count++] =
                (struct saved_attrs){ ATTRS_HELD, tag, .mode = st->st_mode,
                                      .times = { st->st_atim, st->st_mtim }, .holder = inode };
        journal->has_unsaved_attrs = true;
        table_lock(inode->store);
        inode->references++;
        table_unlock(inode->store);
        inode->store->table->online_journal = journal;
        inode->has_saved_times = true;
}

/* The record keeps its place, so a directory that is in use is not recorded again at once. A
 * failure is not passed on: it can cost only a time, and deleting must work on a full disk. */
void saved_times_withdraw(struct inode *inode)
{
        if (!inode->has_saved_times)
                return;
        struct journal *journal = inode->store->table->online_journal;
        pthread_mutex_lock(&journal->lock);
        ssize_t index = inode->has_saved_times ? index_of(journal, inode) : -1;
        if (index >= 0) {
                journal->attrs[index].path = (struct tag){ 0 };
                journal_save(journal);
                inode->has_saved_times = false;
        }
        pthread_mutex_unlock(&journal->lock);
}

static void release(struct saved_attrs *attrs, size_t count)
{
        for (; count > 0; count--, attrs++) {
                struct inode *inode = attrs->holder;
                *attrs = (struct saved_attrs){ .state = ATTRS_FREE };
                if (!inode)
                        continue;
                const struct store *store = inode->store;
                inode->has_saved_times = false;
                table_lock(store);
                table_unref(inode, 1);
                table_unlock(store);
        }
}

static bool is_needed(const struct inode *inode, struct hash_table *unsynced)
{
        return inode && inode->has_saved_times &&
               (inode == inode->store->table->split || map_get(unsynced, (uintptr_t)inode));
}

/* Programs go on withdrawing a record until the disk no longer has it. */
int saved_times_drop(struct journal *journal, struct hash_table *unsynced)
{
        pthread_mutex_lock(&journal->lock);
        size_t count = journal->attrs_count, kept = 0;
        for (size_t i = 0; i < count; i++) {
                struct saved_attrs attrs = journal->attrs[i];
                if (is_needed(attrs.holder, unsynced)) {
                        journal->attrs[i] = journal->attrs[kept];
                        journal->attrs[kept++] = attrs;
                }
        }
        journal->attrs_count = kept;
        int err = journal_save(journal);
        release(journal->attrs + kept, count - kept);
        pthread_mutex_unlock(&journal->lock);
        return err;
}

void saved_times_forget(struct journal *journal)
{
        release(journal->attrs, journal->attrs_count);
        journal->attrs_count = 0;
}

const struct saved_attrs *saved_times_recovered(const struct journal *journal, struct tag tag)
{
        for (size_t i = 0; i < journal->attrs_count; i++)
                if (journal->attrs[i].state == ATTRS_RECOVERED &&
                    tags_equal(&journal->attrs[i].path, &tag))
                        return &journal->attrs[i];
        return NULL;
}
