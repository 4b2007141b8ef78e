#!/usr/bin/env bats
# A migration that a store would bring to a halt is refused before it starts, or gets through.

load helpers
load offline
load migrate
load stores

# Either way the volume can be written afterwards, and holds ./plain.
is_done_or_never_begun() {
        run migrate --cipher adiantum
        if ((status == 0)); then
                equal "$(setting cipher)" adiantum
        else
                equal "$status $(setting cipher)" '1 xoofff-wbc'
        fi
        migration_is_over
        mount_volume
        same_tree plain "$MNT"
}

# is_refused QUIRK
is_refused() {
        use_quirky_store
        make_many_files
        fill_volume
        set_quirks "$1"
        run -1 migrate --cipher adiantum
        contains "$output" sync
        set_quirks
        migration_is_over
        equal "$(setting cipher)" xoofff-wbc
}

@test "on btrfs, which frees only whole extents, a migration with little room does not get stuck" {
        use_store btrfs
        mkdir plain
        random_file plain/video 100M
        fill_volume
        sync -f "$DISK"
        fallocate -l $(($(df -k --output=avail "$DISK" | tail -n 1) - 30000))K "$DISK/ballast"
        sync -f "$DISK"
        is_done_or_never_begun
}

@test "a volume in an overlay's lower layer, whose directories cannot be renamed, does not get stuck" {
        require_root "to mount an overlay"
        require_filesystem overlay
        make_many_files
        fill_volume
        mkdir upper work top
        mount -t overlay -o "lowerdir=$VOL,upperdir=upper,workdir=work,redirect_dir=off" none top
        VOL=$SCRATCH/top
        is_done_or_never_begun
}

# The file grows on the server, while the share goes on showing its former size.
grow_behind_the_cache() {
        use_sshfs attr_timeout=600,entry_timeout=600
        mkdir plain
        random_file plain/file 5000
        fill_volume
        offline check
        stat "$VOL"/* >/dev/null
        random_file plain/file 50000
        VOL=$SERVER/vol mount_volume
        cp plain/file "$MNT/file"
        unmount_volume
}

@test "a migration converts all of a file whose size the share has cached" {
        grow_behind_the_cache
        migrate --cipher adiantum
        VOL=$SERVER/vol offline cat file | cmp - plain/file
}

@test "export copies all of a file whose size the share has cached" {
        grow_behind_the_cache
        offline export out
        cmp out/file plain/file
}

@test "import copies all of a file whose size the share has cached" {
        use_sshfs attr_timeout=600,entry_timeout=600
        random_file "$SERVER/file" 5000
        cmp "$DISK/file" "$SERVER/file"
        stat "$DISK/file" >/dev/null
        random_file "$SERVER/file" 50000
        make_volume
        offline import "$DISK/file"
        offline cat file | cmp - "$SERVER/file"
}

# On SMB, a call that loses the race with the rename of its directory fails with ENOENT.
@test "on a server, no directory is renamed while entries in it are being released" {
        require_root "to trace a process that forbids it"
        use_quirky_store
        mkdir -p plain/{a,b}/sub
        touch plain/{a,b}/{file,sub/file}
        fill_volume
        ASAN_OPTIONS=detect_leaks=0 strace -f -y -o trace -e trace=unlinkat,renameat2 \
                -e inject=unlinkat:delay_enter=50ms \
                "$XOOFS" migrate --password-file "$PASSWORD" --cipher adiantum "$VOL"
        equal "$(grep -c 'renameat2(' trace)" 4
        run -1 grep 'renameat2(.*unfinished\|unlinkat resumed' <(sed -n '/renameat2(/,$p' trace)
}

@test "a new migration is refused where a file's sync is not supported" {
        is_refused file-sync-enotsup
}

@test "a new migration is refused where a file's sync is invalid" {
        is_refused file-sync-einval
}

@test "a new migration is refused where a file's sync fails" {
        is_refused file-sync-eio
}

@test "a new migration is refused for lack of a sync in a root of mode 0555 too" {
        require_root "to trace a process that forbids it"
        use_ordinary_user
        make_volume
        chmod 555 "$VOL"
        ASAN_OPTIONS=detect_leaks=0 fails_with 'cannot sync a file' \
                strace -f -o /dev/null -e trace=fsync -e inject=fsync:error=EINVAL "${AS_USER[@]}" \
                "$XOOFS" migrate --password-file "$PASSWORD" --cipher adiantum "$VOL"
        equal "$(stat -c %a "$VOL")" 555
}

@test "a migration that has begun is resumed even where every sync is refused" {
        use_quirky_store
        make_many_files
        fill_volume
        kill_migration_halfway --cipher adiantum
        set_quirks file-sync-enotsup dir-sync-enotsup
        migrate
        migration_is_over
        offline export out
        same_tree plain out
}
