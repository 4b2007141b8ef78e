/* The numbers that programs see, where backing numbers last. A migration gives a file a new backing
 * inode, which then has to show under the old one's number. */
#include "store/inode_table.h"

/* Inode numbers of another device, such as a btrfs subvolume in the folder, get that device in
 * their high bits, so that they do not collide with the root device's. */
static uint64_t plain_number(const struct store *store, dev_t device, ino_t ino)
{
        return device == store->root->device ? ino : ino ^ ((uint64_t)device << 40);
}

uint64_t table_number_of(const struct store *store, dev_t device, ino_t ino)
{
        uint64_t plain = plain_number(store, device, ino);
        uint64_t number = number_map_get(&store->table->renumbered, plain);
        return number ? number : plain;
}

static int renumber(const struct inode *inode, uint64_t number)
{
        uint64_t plain = plain_number(inode->store, inode->device, inode->ino);
        return number_map_put(&inode->store->table->renumbered, plain,
                              number == plain ? 0 : number);
}

/* The two backing inodes exchange their numbers, so that all stay different. */
static int exchange_numbers(const struct inode *inode, const struct inode *heir)
{
        int err = renumber(inode, heir->node.key);
        if (!err && (err = renumber(heir, inode->node.key)))
                renumber(inode, inode->node.key);
        return err;
}

void table_pass_number_on(struct inode *inode, struct inode *heir)
{
        struct inode_table *table = inode->store->table;
        if (table_has_shown_number(inode) && exchange_numbers(inode, heir) == 0)
                return;
        hash_remove(&table->numbers, &inode->node);
        inode->node.key = heir->node.key;
        hash_insert(&table->numbers, &inode->node);
}
