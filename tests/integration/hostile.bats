#!/usr/bin/env bats
# A rotten or hostile backing folder never crashes or hangs the daemon, and never leads it outside
# the volume. The daemon runs under AddressSanitizer.

load helpers

setup_file() {
        use_build asan
}

LONG=$(printf '%0250d' 0)

outside_state() {
        find outside -printf '%p %y %s %m %T@ %C@\n' | sort
}

# Leaves an unmounted volume with one entry of each kind, and a folder outside it to aim links at.
make_targets() {
        mkdir outside
        echo precious >outside/file
        outside_state >outside.before
        fresh_mount "$@"
        mkdir "$MNT"/{folder,empty}
        random_file "$MNT/folder/file" 20000
        echo text | tee "$MNT/folder/$LONG" >"$MNT/intact"
        ln -s file "$MNT/folder/link"
        setfattr -n user.note -v text "$MNT/folder/file"
        FOLDER=$(backing_path "$MNT/folder") FILE=$(backing_path "$MNT/folder/file")
        EMPTY=$(backing_path "$MNT/empty") LINK=$(backing_path "$MNT/folder/link")
        unmount_volume
}

# Tries every kind of operation. Errors are expected; a hang, a crash or an escape is not.
rummage() {
        run_program rummage "$MNT"
        equal "$(cat "$MNT/intact")" text
        unmount_volume
        outside_state | diff outside.before -
}

# impostor KIND PATH: replaces a backing entry.
impostor() {
        rm -rf "$2"
        case $1 in
        symlink) ln -s "$SCRATCH/outside/file" "$2" ;;
        dangling) ln -s "$SCRATCH/outside/new" "$2" ;;
        folder-link) ln -s "$SCRATCH/outside" "$2" ;;
        fifo) mkfifo "$2" ;;
        folder) mkdir -p "$2/inner" ;;
        huge) truncate -s 1T "$2" ;;
        esac
}
IMPOSTORS=(symlink dangling folder-link fifo folder huge)

# with_each_impostor FUNCTION: calls it with each kind, on a fresh copy of the volume.
with_each_impostor() {
        make_targets
        cp -a "$VOL" pristine
        for kind in "${IMPOSTORS[@]}"; do
                echo "impostor: $kind"
                rm -rf "$VOL"
                cp -a pristine "$VOL"
                "$1" "$kind"
        done
}

replace_id_files() {
        for folder in "$VOL" "$FOLDER" "$EMPTY"; do
                impostor "$1" "$folder/xoofs.dir"
        done
        mount_volume
        equal "$(stat -c %s "$MNT/folder/file")" 20000
        rummage
}

@test "impostors in the place of id files are harmless" {
        with_each_impostor replace_id_files
}

replace_side_file() {
        impostor "$1" "$(echo "$FOLDER"/*.name)"
        mount_volume
        rummage
}

@test "impostors in the place of a long name's side file are harmless" {
        with_each_impostor replace_side_file
}

replace_entries() {
        for entry in "$FILE" "$LINK" "$EMPTY"; do
                impostor "$1" "$entry"
        done
        mount_volume
        rummage
}

@test "impostors in the place of files, links and directories are harmless" {
        with_each_impostor replace_entries
}

replace_entries_under_the_mount() {
        mount_volume
        ls -lR "$MNT" >/dev/null
        impostor "$1" "$FILE"
        impostor "$1" "$EMPTY"
        rummage
}

@test "impostors that arrive after the mount has seen the real entries are harmless" {
        with_each_impostor replace_entries_under_the_mount
}

replace_configuration() {
        impostor "$1" "$VOL/xoofs.conf"
        if [[ $1 == huge ]]; then
                fails_with 'larger than 64 KiB' timeout 20 "$XOOFS" info "$VOL"
                return
        fi
        timeout 20 "$XOOFS" info "$VOL"
        mount_volume -o ro
        rummage
        impostor "$1" "$VOL/xoofs.conf.bak"
        run timeout 20 "$XOOFS" mount --password-file "$PASSWORD" "$VOL" "$MNT"
        [[ $status == [14] ]]
        contains "$output" xoofs.conf
        outside_state | diff outside.before -
}

@test "an impostor for the configuration is refused, or passed over for the copy" {
        with_each_impostor replace_configuration
}

cut_files_to_odd_sizes() {
        make_targets "$@"
        mount_volume
        for size in 1 31 32 511 512 513 1023 1024 1025 4608 4609 8191 8193 12288 12289 20479; do
                cp "$MNT/folder/file" "$MNT/folder/$size"
                echo "$size $(backing_path "$MNT/folder/$size")"
        done >cuts
        unmount_volume
        while read -r size path; do
                truncate -s "$size" "$path"
        done <cuts
        mount_volume
        rummage
}

@test "backing files cut to odd sizes are harmless" {
        cut_files_to_odd_sizes
}

@test "backing files cut to odd sizes are harmless with integrity" {
        cut_files_to_odd_sizes --integrity --sector-size 512
}

@test "garbled link targets and attributes are EIO or hidden" {
        make_targets
        ln -sfn "$(printf 'A%.0s' {1..4000})" "$LINK"
        stored=$(getfattr --absolute-names "$FILE" | grep '^user')
        setfattr -n "$stored" -v x "$FILE"
        setfattr -n user.xoofs. "$FILE"
        setfattr -n "user.xoofs.$(printf 'A%.0s' {1..43})" "$FILE"
        mount_volume
        syscalls '
                fails("EIO", os.readlink, "folder/link")
                equal(os.listxattr("folder/file"), ["user.note"])
                fails("EIO", os.getxattr, "folder/file", "user.note")'
        rummage
}

@test "names that decipher to a dot, two dots or a path are not listed" {
        make_targets
        key=$(xoofs key recovery --password-file "$PASSWORD" "$VOL")
        for name in . .. ../outside/new a/b / honest; do
                mkdir "$VOL/$("$TOP/build/tests/integration/forge-name" "$VOL" "$key" "$name")"
        done
        mount_volume
        equal "$(ls -a "$MNT")" "$(printf '%s\n' . .. empty folder honest intact)"
        rummage
}
