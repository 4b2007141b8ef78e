#!/usr/bin/env bats
# Whatever works on the bare store $STORE works in a volume on it. tools/battery runs this.

load ../helpers
load ../offline
load ../migrate
load ../stores

FEW=$(sample 3 20)

# rclone answers most failures with EIO, and only its log says why. bats shows it if the test failed.
teardown() {
        [[ ! -e $SCRATCH/rclone.log ]] || tail -n 20 "$SCRATCH/rclone.log"
        remove_scratch
}

# everyday FOLDER [ACT...]
everyday() {
        run_program everyday "$DISK" "$@"
}

# store_can ACT
store_can() {
        [[ $(everyday "$(mktemp -d -p "$DISK")" "$1" 2>/dev/null) == "$1" ]]
}

# make_plain_tree [FILES-PER-DIRECTORY]: makes ./plain, with the kinds of entry that the store can hold.
make_plain_tree() {
        local size long
        long=$(repeat n 200)
        make_many_files "$@"
        mkdir plain/empty "plain/$long"
        echo long >"plain/$long/$long"
        for size in 0 1 4096 4097 70000 2000000; do
                random_file "plain/size-$size" $size
        done
        ! store_can symlinks_have_times_and_owners_of_their_own || ln -s a/1 plain/symlink
        ! store_can hard_links_are_counted || ln plain/size-70000 plain/a/link
}

# The volume is sound, and gives back ./plain.
volume_holds_plain_tree() {
        offline check
        rm -rf out
        offline export out
        diff -r --no-dereference plain out
        same_output plain out list_link_counts
        mount_volume -o ro
        diff -r --no-dereference plain "$MNT"
        unmount_volume
}

list_link_counts() {
        find "$1" -type f -printf '%P %n\n' | sort
}

list_contents() {
        (cd "$1" && find . -printf '%p %y %l\n' | sort) && checksums "$1"
}

@test "every everyday act that works on the bare store works in a mount, and lasts" {
        use_store "$STORE"
        everyday "$DISK/bare" >bare 2>lacks
        sed "s/^/# bare $STORE fails /" lacks >&3
        grep -qx files_keep_their_content bare
        mapfile -t acts <bare
        # So that the sample's 40 directories are more than the daemon keeps open.
        [[ ${XOOFS_TEST_FULL:-} ]] || ulimit -n 256
        fresh_mount
        everyday "$MNT" "${acts[@]}" >mounted
        diff bare mounted

        list_contents "$MNT" >before
        remount_volume
        list_contents "$MNT" | diff before -
        rm -r "${MNT:?}"/*
        unmount_volume
        offline check
}

@test "random operations from several processes end as they do in a plain folder" {
        use_store "$STORE"
        options=("${BATTERY_SEED:-1}" "${BATTERY_STEPS:-300}")
        ! store_can hard_links_show_a_change_at_once || options+=(link)
        ! store_can symlinks_can_be_made || options+=(symlink)
        ! store_can a_used_directory_can_be_renamed || options+=(move-folder)
        run_program wander "$DISK/bare" bare-model "${options[@]}" ||
                fail "the bare store itself differs from a plain folder"

        fresh_mount --integrity
        run_program wander "$MNT" plain "${options[@]}"
        diff -r --no-dereference plain "$MNT"
        unmount_volume
        volume_holds_plain_tree
}

@test "a tree is imported, checked and exported, also onto the store and back from it" {
        use_store "$STORE"
        make_plain_tree "$FEW"
        make_volume --cipher adiantum --sector-size 512
        offline import plain
        volume_holds_plain_tree

        offline export "$DISK/exported"
        diff -r --no-dereference plain "$DISK/exported"
        VOL=$DISK/second
        make_volume
        # SMB gives no link counts in a listing, so they must not be in the cache by luck.
        forget_store
        offline import "$DISK/exported"
        volume_holds_plain_tree
}

@test "keys can be changed, and a lost id file and configuration are repaired" {
        use_store "$STORE"
        make_plain_tree "$FEW"
        make_volume
        offline import plain
        echo another >new
        offline passwd "${CHEAP_KDF[@]}" --new-password-file new
        PASSWORD=$SCRATCH/new
        rm -f "$VOL"/xoofs.conf "$VOL"/*/xoofs.dir
        offline check --repair
        cmp "$VOL"/xoofs.conf{,.bak}
        volume_holds_plain_tree
}

@test "a migration that is killed twice and resumed loses nothing" {
        UPLOAD_DELAY=5s use_store "$STORE"
        make_plain_tree
        make_volume
        offline import plain
        if store_can symlinks_can_be_made; then
                mount_volume
                ln -s a/2 plain/late-symlink
                ln -s a/2 "$MNT/late-symlink"
                unmount_volume
        fi
        await_uploads
        kill_migration_at_start --cipher adiantum --integrity
        forget_store
        kill_migration_halfway
        await_uploads
        offline export out
        diff -r --no-dereference plain out

        migrate
        await_uploads
        equal "$(setting cipher)" adiantum
        volume_holds_plain_tree
        migration_is_over
}

@test "a migration ends cleanly while the store is still writing long names out" {
        UPLOAD_DELAY=2s use_store "$STORE"
        mkdir -p plain/dir
        echo text >"plain/dir/$(repeat n 200)"
        make_volume
        offline import plain
        await_uploads
        migrate --cipher adiantum
        migration_is_over
}

@test "a migration runs while the volume is mounted and files are open, and can be cancelled, or says why not" {
        use_store "$STORE"
        make_plain_tree "$FEW"
        make_volume
        offline import plain
        mount_volume
        if ! store_can a_used_directory_can_be_renamed; then
                fails_with "migrate without --online" migrate --online --cipher adiantum
                unmount_volume
                volume_holds_plain_tree
                migration_is_over
                return
        fi
        exec {held}>>"$MNT/a/1"
        migrate --online --no-wait --rate 1K --cipher adiantum --integrity
        echo during >&"$held"
        echo during >>plain/a/1
        for root in plain "$MNT"; do
                echo new >"$root/draft"
                mv "$root/draft" "$root/b/2"
        done
        list_numbers >numbers
        migrate --cancel
        # An SMB server renames no directory while a file in it is open.
        if [[ $STORE == smb ]]; then
                fails_with "while a file in it is open" migrate --online --cipher adiantum
        else
                migrate --online --cipher adiantum
        fi
        echo after >&"$held"
        echo after >>plain/a/1
        exec {held}>&-
        migrate --online
        forget_mount
        list_numbers | diff numbers -
        unmount_volume
        equal "$(setting cipher)" adiantum
        volume_holds_plain_tree
        migration_is_over
}
