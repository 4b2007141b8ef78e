#!/usr/bin/env bats
# The power fails during an import, an export or a migration, on real filesystems.

load helpers
load offline
load migrate
load stores
load power

SYNCS=syncfs,fsync,fdatasync
RENAMES=rename,renameat,renameat2,link,linkat

make_files() {
        make_many_files
        random_file plain/a/large 2000000
}

# whole_or_absent FOLDER: each file of ./plain is there in full, or not under its name.
whole_or_absent() {
        local file
        for file in plain/*/*; do
                [[ ! -e $1/${file#*/} ]] || cmp "$file" "$1/${file#*/}" || return
        done
}

# cut_at CALLS COUNT COMMAND [ARGUMENT...]: cuts the power at that call, or else at the end.
cut_at() {
        sync -f "$DISK"
        run injecting "$1:signal=KILL:when=$2" "${@:3}"
        ((status == 137 || status == 0)) || fail "$output" || return
        commit_journal && cut_power
}

import_names_only_what_is_durable() {
        make_files
        for point in "$SYNCS 1" "$SYNCS 2" "$RENAMES 1" "$RENAMES 5"; do
                rm -rf "$VOL" && make_volume
                cut_at "${point% *}" "${point#* }" import plain
                mount_volume -o ro
                whole_or_absent "$MNT"
                unmount_volume
        done

        offline import --overwrite plain
        cut_power
        offline export out
        same_tree plain out
}

export_names_only_what_is_durable() {
        make_files
        VOL=$SCRATCH/vol
        fill_volume
        for point in "$SYNCS 1" "$SYNCS 2" "$RENAMES 1" "$RENAMES 5"; do
                rm -rf "$DISK/out"
                cut_at "${point% *}" "${point#* }" export "$DISK/out"
                whole_or_absent "$DISK/out"
        done

        offline export "$DISK/whole"
        cut_power
        same_tree plain "$DISK/whole"
}

migration_loses_nothing() {
        make_files
        fill_volume
        for point in "fsync 3" "syncfs 1" "syncfs 2" "unlinkat 9" "syncfs 3"; do
                cut_at "${point% *}" "${point#* }" migrate --cipher adiantum --integrity
                rm -rf out && offline export out
                same_tree plain out
        done

        migrate --cipher adiantum --integrity
        commit_journal
        cut_power
        migration_is_over
        offline export migrated
        same_tree plain migrated
}

@test "on ext4, import gives a file its name only once it is durable" {
        use_disk ext4
        import_names_only_what_is_durable
}

@test "on XFS, import gives a file its name only once it is durable" {
        use_disk xfs
        import_names_only_what_is_durable
}

@test "on btrfs, import gives a file its name only once it is durable" {
        use_disk btrfs
        import_names_only_what_is_durable
}

@test "on ext4, export gives a file its name only once it is durable" {
        use_disk ext4
        export_names_only_what_is_durable
}

@test "on XFS, export gives a file its name only once it is durable" {
        use_disk xfs
        export_names_only_what_is_durable
}

@test "on btrfs, export gives a file its name only once it is durable" {
        use_disk btrfs
        export_names_only_what_is_durable
}

@test "on ext4, a migration loses nothing, wherever the power fails" {
        use_disk ext4
        migration_loses_nothing
}

@test "on XFS, a migration loses nothing, wherever the power fails" {
        use_disk xfs
        migration_loses_nothing
}

@test "on btrfs, a migration loses nothing, wherever the power fails" {
        use_disk btrfs
        migration_loses_nothing
}

@test "a file that import or export is to overwrite is old or new after a power cut" {
        use_disk xfs
        make_files
        fill_volume
        cp -r plain "$DISK/out"
        cp -r plain old
        random_file plain/a/large 2000000
        cut_at $SYNCS 1 import --overwrite plain
        offline cat a/large >found
        cmp -s found old/a/large || cmp found plain/a/large

        offline import --overwrite plain
        cut_at $SYNCS 1 export --overwrite "$DISK/out"
        cmp -s "$DISK/out/a/large" old/a/large || cmp "$DISK/out/a/large" plain/a/large
}

@test "what export puts on another filesystem below its target is durable too" {
        use_disk ext4
        make_files
        VOL=$SCRATCH/vol
        fill_volume
        mkdir -p out/a "$DISK/a"
        sync -f "$DISK"
        mount --bind "$DISK/a" out/a
        offline export --overwrite out
        umount out/a
        cut_power
        same_tree plain/a "$DISK/a"
}

@test "import and export sync many files at a time" {
        use_ext4 16M
        make_many_files
        make_volume
        for command in "import plain" "export $DISK/out"; do
                strace -f -o calls -e trace=$SYNCS \
                        "$XOOFS" "${command% *}" --password-file "$PASSWORD" "$VOL" "${command#* }"
                count=$(grep -c 'sync.*(' calls)
                ((count < 15)) || fail "$command made $count syncs for 60 files"
        done
}
