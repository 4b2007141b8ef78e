#!/usr/bin/env bats
# Locking volumes that are in use: unmount --force and --all, detached mounts, and the units.

load helpers

forced_unmount_saves_and_cuts_off() {
        fresh_mount
        syscalls '
                import mmap, subprocess
                os.mkdir("folder")
                os.write(create("folder/read"), b"secret")
                reader, folder = os.open("folder/read", os.O_RDONLY), os.open("folder", os.O_RDONLY)
                writer, mapped = create("written"), create("mapped")
                os.write(writer, b"x" * 3000000)
                os.ftruncate(mapped, 6)
                pages = mmap.mmap(mapped, 6)
                pages[:] = b"mapped"
                uses = [lambda: os.pread(reader, 6, 0), lambda: os.listdir(folder),
                        lambda: os.stat("folder/read"), lambda: os.write(writer, b"y")]
                for use in uses:
                        use()
                subprocess.run(["'"$XOOFS"'", "unmount", "--force", "'"$MNT"'"], check=True)
                for number, use in enumerate(uses):
                        try:
                                use()
                        except OSError as error:
                                equal(error.errno, errno.ENOTCONN)
                        else:
                                raise AssertionError(f"use {number} still works")'
        equal "$(daemon_status)" 0
        run ! is_mounted
        equal "$(xoofs cat --password-file "$PASSWORD" "$VOL" written | wc -c)" 3000001
        equal "$(xoofs cat --password-file "$PASSWORD" "$VOL" mapped)" mapped
}

@test "unmount --force stores what was written, and holders can read nothing from the caches" {
        forced_unmount_saves_and_cuts_off
}

@test "unmount --force fails if it cannot store what was written" {
        use_tmpfs 1M
        fresh_mount
        force_unmount_after_writing 'bytes(2000000)'
        equal "$status" 1
        contains "$output" 'No space left'
}

@test "unmount --force works for an ordinary user too" {
        use_ordinary_user
        forced_unmount_saves_and_cuts_off
}

@test "a writer that is cut off loses no write that succeeded" {
        fresh_mount
        syscalls '
                import time
                fd, count = create("log"), 0
                open("../writing", "w").close()
                try:
                        while True:
                                count += os.write(fd, b"x" * 1000)
                                time.sleep(0.0005)
                except OSError:
                        print(count)' >count 3>&- &
        eventually test -e writing
        sleep 0.1
        xoofs unmount --force "$MNT"
        wait $!
        (($(xoofs cat --password-file "$PASSWORD" "$VOL" log | wc -c) >= $(<count)))
}

@test "a busy mount points to --force, which clears its bind mounts too" {
        require_root "to bind a mount"
        fresh_mount
        mkdir bound
        mount --bind "$MNT" bound
        exec 5>"$MNT/file"
        run -5 xoofs unmount "$MNT"
        contains "$output" "xoofs unmount --force $MNT"
        xoofs unmount --force "$MNT"
        equal "$(daemon_status)" 0
        run ! grep -F " $SCRATCH/" /proc/self/mounts
}

@test "a stranger cannot force a mount" {
        require_root "to act as another user"
        make_volume
        mount_volume -o allow_other
        cp "$XOOFS" xoofs
        run -1 as_stranger ./xoofs unmount --force "$MNT"
        echo text >"$MNT/file"
        unmount_volume
}

@test "a daemon that umount -l has detached is found, named and ended" {
        fresh_mount
        exec 5>"$MNT/file"
        echo data >&5
        fusermount3 -uz "$MNT"
        equal "$(xoofs status --json vol | jq -r '.[] | "\(.state) \(.pid) \(.mountpoint)"')" \
                "detached $(daemon_pid) $MNT"
        run -1 xoofs unmount mnt
        contains "$output" "daemon (process $(daemon_pid)) still serves"
        run -5 xoofs mount --password-file "$PASSWORD" "$VOL" "$MNT"
        contains "$output" "xoofs unmount --force $MNT"
        xoofs unmount --force mnt
        equal "$(daemon_status)" 0
        equal "$(xoofs cat --password-file "$PASSWORD" "$VOL" file)" data
}

@test "a mount in another namespace is not taken for a detached one" {
        require_root "to make a namespace"
        enter_namespace :
        fresh_mount
        run -1 "$XOOFS" status "$VOL"
        run -1 "$XOOFS" unmount --force "$MNT"
        is_mounted
}

@test "unmount --all passes over what is busy, and with --force locks a volume within a volume" {
        # shellcheck disable=SC2016 # The inner shell expands these.
        in_isolation '
                xoofs unmount --all
                mount_at idle.enc idle
                mount_at outer.enc outer
                mount_at outer/inner.enc inner
                mount_at lazy.enc lazy
                exec 5>inner/file 6>lazy/file
                umount --lazy lazy
                xoofs unmount --all || status=$?
                [[ $status == 5 && $(states) == mounted,mounted,detached ]]

                python3 -c "import os; os.write(5, b\"unflushed\")
os.execvp(\"xoofs\", \"xoofs unmount --all --force\".split())"
                [[ $(xoofs status --json) == "[]" ]]
                xoofs mount --password-file password outer.enc outer
                [[ $(xoofs cat --password-file password outer/inner.enc file) == unflushed ]]
                xoofs unmount --all'
}

@test "unmount --all leaves other users' mounts, and what covers a mount, alone" {
        chmod 777 .
        # shellcheck disable=SC2016 # The inner shell expands these.
        in_isolation '
                mount_at vol mnt
                as=nobody mount_at own.enc own
                nobody xoofs unmount --all
                [[ $(findmnt -n -t fuse.xoofs -o TARGET) == "$PWD/mnt" ]]
                mount -t tmpfs none mnt
                xoofs unmount --all 2>&1 | grep "covered by another"
                xoofs unmount --all --force
                [[ $(stat -fc %T mnt) == tmpfs ]]
                flock --nonblock vol true'
}

@test "systemd accepts the locking units, and their commands lock a busy mount" {
        for unit in xoofs-lock-at-{logout,suspend@}.service; do
                sed "s|@bindir@/xoofs|$XOOFS|" "$TOP/contrib/systemd/$unit.in" >"$unit"
        done
        XDG_RUNTIME_DIR=$PWD run -0 systemd-analyze --user --man=no verify ./*logout.service
        [[ $output != *xoofs* ]]
        run -0 systemd-analyze --man=no verify ./xoofs-lock-at-suspend@root.service
        [[ $output != *xoofs* ]]
        # shellcheck disable=SC2016 # The inner shell expands these.
        in_isolation '
                for unit in *.service; do
                        mount_at "$unit.enc" mnt
                        exec 5>mnt/file
                        $(sed -nE "s/^Exec(Start|Stop)=//p" "$unit")
                        [[ $(xoofs status --json) == "[]" ]]
                done'
}

@test "listings keep an idle mount, though the kernel has cached them" {
        make_volume
        mount_volume -o idle=1
        for _ in {1..8}; do
                ls "$MNT"
                sleep 0.25
                is_mounted
        done
        equal "$(daemon_status)" 0
}
