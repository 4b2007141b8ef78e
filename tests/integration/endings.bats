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
