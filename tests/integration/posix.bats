#!/usr/bin/env bats
# What programs expect of any filesystem, and few test suites ask.

load helpers
load migrate
load stores

# link_ticks COUNT: the daemon's user time for making, finding and removing that many links.
link_ticks() {
        mount_volume
        syscalls "
                Path('file').touch()
                for call in lambda name: os.link('file', name), os.stat, os.unlink:
                        for number in range($1):
                                call(str(number))"
        awk '{ print $14 }' "/proc/$(daemon_pid)/stat"
        unmount_volume
}

list_mtimes() {
        find "$MNT" -mindepth 1 -printf '%P %T@\n' | sort
}

# mtimes_last CODE: the times that a mount shows after this code are those of the next mount.
mtimes_last() {
        fresh_mount
        syscalls "$1"
        before=$(list_mtimes)
        remount_volume
        equal "$(list_mtimes)" "$before"
}

@test "ten times the hard links cost about ten times the processor time" {
        use_tmpfs 64M
        make_volume
        few=$(link_ticks 4000)
        many=$(link_ticks 40000)
        echo "$few ticks, then $many"
        # The clock is coarse, so the first figure is given some slack.
        ((many < 25 * (few + 2)))
}

@test "a link that fails tells the program why" {
        make_store_folders
        mount -t tmpfs -o nr_inodes=12 none "$DISK"
        fresh_mount
        touch "$MNT/file"
        make_links() {
                seq 20 | xargs -I {} ln "$MNT/file" "$MNT/{}"
        }
        fails_with 'No space left' make_links
}

@test "a file that is written when it is made, and closed later, keeps its mtime" {
        mtimes_last '
                fds = []
                for number in range(40):
                        fds.append(create(str(number)))
                        os.write(fds[-1], b"text")
                time.sleep(0.1)'
}

@test "a write that reaches the store late does not move an mtime that was seen or set" {
        mtimes_last '
                written, mapped, dated = (create(name) for name in ("written", "mapped", "dated"))
                for fd in written, mapped, dated:
                        os.write(fd, bytes(10000))
                mmap.mmap(mapped, 10000)[0] = 1
                os.utime(dated, (10**9, 10**9))
                seen = os.fstat(written).st_mtime_ns
                time.sleep(0.1)
                os.fsync(written)
                equal(os.stat("written").st_mtime_ns, seen)'
        equal "$(stat -c %Y "$MNT/dated")" 1000000000
}

@test "reading, syncing, linking and renaming a file leave its mtime alone" {
        fresh_mount
        random_file "$MNT/file" 10000
        touch -d @1000000000.5 "$MNT/file"
        syscalls '
                fd = os.open("file", os.O_RDWR)
                os.read(fd, 10000)
                os.fsync(fd)
                os.close(fd)
                os.link("file", "link")
                os.rename("file", "moved")
                os.setxattr("moved", "user.note", b"text")'
        remount_volume
        equal "$(stat -c %.1Y "$MNT/moved")" 1000000000.5
}

@test "a file that is synced before it is closed gives its filler's block back" {
        use_ext4 20M
        fresh_mount
        dd if=/dev/urandom of="$MNT/unsynced" bs=8k count=1 status=none
        dd if=/dev/urandom of="$MNT/synced" bs=8k count=1 conv=fsync status=none
        remount_volume
        equal "$(stat -c %b "$MNT"/{unsynced,synced} | xargs)" '32 24'
}

@test "opening a file for writing and syncing it leaves the backing file alone" {
        fresh_mount
        random_file "$MNT/file" 8192
        remount_volume
        backing=$(backing_path "$MNT/file")
        before=$(stat -c '%y %z' "$backing")
        sleep 0.02
        dd if=/dev/null of="$MNT/file" conv=notrunc,fsync status=none
        unmount_volume
        equal "$(stat -c '%y %z' "$backing")" "$before"
}

@test "an overlay can have the mount as its upper layer" {
        require_root "to mount an overlay"
        require_filesystem overlay
        fresh_mount
        mkdir -p "$MNT"/{upper,work} lower/folder top
        echo old | tee lower/{changed,removed,renamed} >lower/folder/inner
        layers=lowerdir=lower,upperdir=$MNT/upper,workdir=$MNT/work
        mount -t overlay -o "$layers" none top
        echo new >>top/changed
        mv top/renamed top/moved
        rm -r top/{removed,folder}
        mkdir top/folder

        umount top
        remount_volume
        mount -t overlay -o "$layers" none top
        equal "$(find top -mindepth 1 -printf '%P\n' | sort | xargs)" 'changed folder moved'
        equal "$(cat top/{changed,moved} | xargs)" 'old new old'
}

needs_tmpfile() {
        pkgconf --atleast-version 3.17 fuse3 || skip "needs libfuse 3.17, for O_TMPFILE"
}

@test "a file without a name outlives an online migration, and can then be given one" {
        needs_tmpfile
        fresh_mount
        syscalls "
                import subprocess
                fd = os.open('.', os.O_TMPFILE | os.O_RDWR, 0o644)
                os.write(fd, b'before ')
                os.fsync(fd)
                number = os.fstat(fd).st_ino
                subprocess.run(['$XOOFS', 'migrate', '--online', '--cipher', 'adiantum',
                                '--password-file', '$PASSWORD', '$VOL'], check=True)
                os.write(fd, b'after')
                os.link(f'/proc/self/fd/{fd}', 'file', dst_dir_fd=os.open('.', os.O_RDONLY))
                equal(os.stat('file').st_ino, number)"
        remount_volume
        equal "$(cat "$MNT/file")" 'before after'
        unmount_volume
        migration_is_over
}

@test "a file made without a name can be given one" {
        needs_tmpfile
        fresh_mount
        syscalls '
                fd = os.open(".", os.O_TMPFILE | os.O_RDWR, 0o644)
                os.write(fd, b"text")
                equal(os.listdir(), [])
                os.link(f"/proc/self/fd/{fd}", "file", dst_dir_fd=os.open(".", os.O_RDONLY))'
        remount_volume
        equal "$(cat "$MNT/file")" text
}

@test "renaming and linking another user's file leave its mtime alone" {
        require_root "to make files of another user"
        use_ordinary_user
        fresh_mount
        as_user touch -d @1000000000 "$MNT/file"
        unmount_volume
        backing=$(find "$VOL" -type f ! -name 'xoofs.*')
        chown 4242 "$backing"
        chmod 666 "$backing"
        mount_volume
        syscalls '
                os.rename("file", "moved")
                os.link("moved", "link")
                os.setxattr("moved", "user.note", b"text")
                os.unlink("link")'
        remount_volume
        equal "$(as_user stat -c %Y "$MNT/moved")" 1000000000
}

@test "a rename on a share leaves the mtime that the server has" {
        use_sshfs dir_cache=no,attr_timeout=0,entry_timeout=0
        fresh_mount
        echo text >"$MNT/file"
        unmount_volume
        find "$SERVER" -type f ! -name 'xoofs.*' -exec touch -d @1000000000.5 {} +
        mount_volume
        mv "$MNT/file" "$MNT/moved"
        unmount_volume
        equal "$(find "$SERVER" -type f ! -name 'xoofs.*' -exec stat -c %.1Y {} +)" 1000000000.5
}

@test "a daemon that ends under a writer leaves no new content with the old mtime" {
        fresh_mount
        echo old | tee "$MNT"/{cached,direct,synced}
        touch -d @1000000000 "$MNT"/*
        syscalls "
                for name, flags in ('cached', 0), ('direct', os.O_DIRECT), ('synced', 0):
                        fd = os.open(name, os.O_WRONLY | flags)
                        os.write(fd, b'new')
                time.sleep(0.05)
                os.fdatasync(fd)
                Path('$SCRATCH/seen').write_text(str(os.fstat(fd).st_mtime_ns))
                os.kill($(daemon_pid), 15)
                while not os.path.exists('$(daemon_record).status'):
                        time.sleep(0.01)"
        mount_volume
        equal "$(cat "$MNT"/* | xargs)" 'new new new'
        prints_nothing find "$MNT" -mtime +1
        equal "$(date -r "$MNT/synced" +%s%N)" "$(<seen)"
}
