#!/usr/bin/env bats
# The daemon at its limits: moved mounts, kills while it waits for itself, and few descriptors.

load helpers

@test "SIGTERM flushes and unmounts a mount whose path has changed" {
        mkdir -p before/mnt
        MNT=$SCRATCH/before/mnt
        fresh_mount
        syscalls '
                import signal, time
                fd = create("file")
                os.write(fd, b"x" * 100000)
                os.rename("'"$SCRATCH"'/before", "'"$SCRATCH"'/after")
                os.kill('"$(daemon_pid)"', signal.SIGTERM)
                while not os.path.exists("'"$(daemon_record)"'.status"):
                        time.sleep(0.01)'
        equal "$(daemon_status)" 0
        MNT=$SCRATCH/after/mnt mount_volume
        equal "$(stat -c %s after/mnt/file)" 100000
}

@test "a daemon whose mount was detached leaves its successor mounted" {
        require_root "to mount a tmpfs"
        fresh_mount
        exec {held}>"$MNT/file"
        umount --lazy "$MNT"
        mount -t tmpfs none "$MNT"
        kill "$(daemon_pid)"
        equal "$(daemon_status)" 0
        exec {held}>&-
        equal "$(findmnt -no FSTYPE "$MNT")" tmpfs
}

@test "the daemon can be killed while a seek waits for write-back" {
        fresh_mount
        syscalls '
                import signal, threading
                fd = create("file")
                threading.Timer(0.3, os.kill, ['"$(daemon_pid)"', signal.SIGKILL]).start()
                try:
                        while True:
                                os.ftruncate(fd, 0)
                                os.pwrite(fd, b"x" * (4 << 20), 0)
                                try:
                                        os.lseek(fd, 0, os.SEEK_DATA)
                                except OSError:
                                        pass
                except OSError:
                        pass'
        equal "$(daemon_status)" 137
}

@test "deleted files that are held open leave descriptors for writing others" {
        make_volume
        AS_USER=(prlimit --nofile=256:256)
        mount_volume
        AS_USER=()
        syscalls '
                kept = [create(f"kept-{n}") for n in range(200)]
                for deleted in range(300):
                        create(f"gone-{deleted}")
                        try:
                                os.unlink(f"gone-{deleted}")
                        except OSError as error:
                                equal(error.errno, errno.ENFILE)
                                break
                assert 100 < deleted < 256, deleted
                for fd in kept:
                        os.write(fd, b"data")
                        os.fsync(fd)'
        remount_volume
        equal "$(cat "$MNT"/kept-* | wc -c)" 800
}

# The name of the control socket of $MNT's daemon.
control_name() {
        stat -f "$MNT" >/dev/null
        grep -o "@xoofs/$(mountpoint -d "$MNT")/.*" /proc/net/unix | sort | tail -n 1 | cut -c2- | grep .
}

# start_peer USER-ID ACT NAME: leaves programs/control.py running, as $PEER.
start_peer() {
        setpriv --reuid "$1" /usr/bin/python3 -I - "${@:2}" \
                <"$TOP/tests/integration/programs/control.py" >peer 3>&- &
        PEER=$!
        eventually grep -q ready peer
}

# tamper_with_last_sync ACTION: an action of strace's, such as delay_enter=1s.
tamper_with_last_sync() {
        require_root "to trace a process that forbids it"
        stat -f "$MNT" >/dev/null
        strace -f -p "$(daemon_pid)" -o /dev/null -e "inject=syncfs:$1" 2>tracer 3>&- &
        eventually grep -q attached tracer
}

@test "unmount exits 1 and says why when the last sync fails" {
        fresh_mount
        echo data >"$MNT/file"
        tamper_with_last_sync error=EIO
        run -1 xoofs unmount "$MNT"
        contains "$output" 'last sync: Input/output error'
        equal "$(daemon_status)" 1
        run ! is_mounted
}

@test "unmount exits 1 when the daemon dies in its last sync" {
        fresh_mount
        tamper_with_last_sync signal=KILL
        run -1 xoofs unmount "$MNT"
        contains "$output" 'the daemon died'
}

@test "after umount(8), a command waits for the last sync and is not refused" {
        make_volume
        mkdir plain
        for command in "check --repair $VOL" "import $VOL plain" "migrate --cipher adiantum-20 $VOL"; do
                mount_volume
                tamper_with_last_sync delay_enter=1500ms
                umount "$MNT"
                # shellcheck disable=SC2086 # Several words.
                xoofs $command --password-file "$PASSWORD"
                equal "$(daemon_status)" 0
                rm tracer
        done
}

@test "unmount waits for a daemon in another network namespace" {
        require_root "to make a network namespace"
        make_volume
        AS_USER=(unshare --net)
        mount_volume
        AS_USER=()
        tamper_with_last_sync delay_enter=1s
        xoofs unmount "$MNT"
        flock --nonblock "$VOL" true
}

@test "unmount waits for the mark that a 0.1.0 daemon sets on the covered directory" {
        require_root "to make a network namespace"
        make_volume
        mkfifo gate
        python3 -c 'if True:
                import fcntl, os, sys, time
                fcntl.lockf(os.open(sys.argv[1], os.O_RDONLY), fcntl.LOCK_SH, 1, 1024 + os.getpid())
                open("marked", "w")
                open("gate").read()
                time.sleep(1)
                open("ended", "w")' "$MNT" 3>&- &
        eventually test -e marked
        AS_USER=(unshare --net)
        mount_volume
        echo >gate
        xoofs unmount "$MNT"
        [[ -e ended ]]
}

@test "the daemon holds nothing of the filesystem that its mount point is on" {
        require_root "to mount a tmpfs"
        mkdir parent
        mount -t tmpfs none parent
        MNT=$SCRATCH/parent/mnt
        mkdir "$MNT"
        fresh_mount
        exec {held}>"$MNT/file"
        umount --lazy "$MNT"
        umount parent
        exec {held}>&-
        equal "$(daemon_status)" 0
}

@test "the control socket answers the owner, and hangs up on a stranger" {
        require_root "to be a stranger"
        fresh_mount
        name=$(control_name)
        equal "$(run_program control ask "$name")" 'error unknown request'
        equal "$(as_stranger /usr/bin/python3 -I - ask "$name" \
                <"$TOP/tests/integration/programs/control.py")" 'hung up'
}

@test "a daemon in its last sync gives no report of a migration, which it has freed" {
        require_root "to trace a process that forbids it"
        fresh_mount
        start_peer 0 late "$(control_name)"
        tamper_with_last_sync delay_enter=2s
        umount "$MNT"
        eventually grep -qx $'Threads:\t1' "/proc/$(daemon_pid)/status"
        touch ask-now
        wait "$PEER"
        equal "$(tail -n 1 peer)" '0 bytes'
        equal "$(daemon_status)" 0
}

@test "silent clients take few of the daemon's descriptors, and unmount still gets its report" {
        require_root "to see the daemon's descriptors"
        fresh_mount
        name=$(control_name)
        start_peer 0 crowd "$name"
        equal "$(run_program control ask "$name")" 'error unknown request'
        (($(find "/proc/$(daemon_pid)/fd" -lname 'socket:*' | wc -l) < 12))
        tamper_with_last_sync error=ENOSPC
        run -1 xoofs unmount "$MNT"
        kill "$PEER"
        contains "$output" 'No space left'
}

@test "unmount passes over a stranger's socket that is named like the daemon's" {
        require_root "to be a stranger"
        fresh_mount
        name=$(control_name)
        start_peer 4242 listen "${name}0"
        tamper_with_last_sync error=EIO
        run -1 timeout 4 "$XOOFS" unmount "$MNT"
        kill "$PEER"
        contains "$output" 'Input/output error'
}

@test "a daemon that runs under the id of unmapped users does not take them for its owner" {
        require_root "to make a user namespace"
        make_volume
        # shellcheck disable=SC2016 # The inner shell expands these.
        AS_USER=(unshare --mount --propagation private sh -c "$DROP_OTHER_MOUNTS"'
                exec unshare --map-user="$(cat /proc/sys/kernel/overflowuid)" --map-group=0 \
                        --keep-caps --mount "$@"' -)
        "${AS_USER[@]}" "$XOOFS" mount -f --password-file "$PASSWORD" "$VOL" "$MNT" 3>&- &
        daemon=$!
        eventually grep -qF " $MNT " "/proc/$daemon/mountinfo"
        device=$(awk -v point="$MNT" '$5 == point { print $3 }' "/proc/$daemon/mountinfo")
        eventually grep -q "@xoofs/$device/" /proc/net/unix
        name=$(grep -o "@xoofs/$device/.*" /proc/net/unix | sort | tail -n 1 | cut -c2-)
        answer=$(as_stranger /usr/bin/python3 -I - ask "$name" \
                <"$TOP/tests/integration/programs/control.py")
        kill "$daemon"
        wait "$daemon"
        equal "$answer" 'hung up'
}
