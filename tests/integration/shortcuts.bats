#!/usr/bin/env bats
# Where the mount spares the backing store a call, the result is the one that the call would give.

load helpers
load offline
load stores
load sync

@test "a change in place is seen in a new file that was never closed" {
        fresh_mount
        syscalls "
                import glob
                fd = os.open('file', os.O_RDWR | os.O_CREAT | os.O_DIRECT)
                os.pwrite(fd, b'o' * 20000, 0)
                time.sleep(0.1)
                backing, = [path for path in glob.glob('$VOL/*') if '/xoofs.' not in path]
                with open(backing, 'r+b') as outside:
                        outside.write(open(backing, 'rb').read())
                os.pwrite(fd, b'more', 0)
                fails('ESTALE', os.close, fd)"
        remount_volume
        equal "$(head -c 5 "$MNT/file") $(head -c 5 "$MNT/file (conflict copy)")" 'ooooo moreo'
}

@test "a small file that is written anew between its open and its first read gives no noise" {
        fresh_mount --integrity
        for name in same longer; do head -c 9000 /dev/zero | tr '\0' o >"$MNT/$name"; done
        elsewhere 'head -c 9000 /dev/zero | tr "\0" n >same; head -c 12000 /dev/zero | tr "\0" n >longer'
        remount_volume
        exec 5<"$MNT/same" 6<"$MNT/longer"
        deliver --inplace
        equal "$(tr -s n <&5) $(tr -s n <&6)" 'n n'
        exec 5<&- 6<&-
}

@test "a deleted file stays within reach of a path descriptor" {
        fresh_mount
        echo content >"$MNT/file"
        chmod 640 "$MNT/file"
        remount_volume
        syscalls "
                path = os.open('file', os.O_PATH)
                before = os.fstat(path)
                os.unlink('file')
                os.utime(f'/proc/self/fd/{path}', ns=(0, before.st_mtime_ns))
                after = os.fstat(path)
                equal((after.st_mode, after.st_nlink, after.st_size), (before.st_mode, 0, 8))
                again = os.open(f'/proc/self/fd/{path}', os.O_RDWR)
                equal(os.read(again, 99), b'content\n')
                os.fsync(again)
                os.close(again)"
}

@test "a listing that follows an unfinished one has what was made, renamed and removed between them" {
        fresh_mount
        syscalls "
                names = {str(n) for n in range(300)}
                for name in names:
                        os.mknod(name)
                for change, gone, new in [
                        (lambda: None, None, None),
                        (lambda: os.mknod('made'), None, 'made'),
                        (lambda: os.link('1', 'linked'), None, 'linked'),
                        (lambda: os.rename('2', 'moved'), '2', 'moved'),
                        (lambda: os.unlink('3'), '3', None),
                ]:
                        with os.scandir() as unfinished:
                                next(unfinished)
                        change()
                        names = (names | {new}) - {gone, None}
                        equal({entry.name for entry in os.scandir()}, names)"
}

@test "an attribute is seen at once after its absence was, and a new file's inherited ACL too" {
        fresh_mount
        setfacl -d -m u:nobody:r "$MNT"
        syscalls "
                fd = os.open('file', os.O_WRONLY | os.O_CREAT)
                fails('ENODATA', os.getxattr, fd, 'user.a')
                equal(len(os.getxattr(fd, 'system.posix_acl_access')) > 0, True)
                os.removexattr(fd, 'system.posix_acl_access')
                os.close(fd)
                for _ in range(20):
                        fails('ENODATA', os.getxattr, 'file', 'user.a')
                        os.setxattr('file', 'user.a', b'value')
                        equal(os.getxattr('file', 'user.a'), b'value')
                        os.removexattr('file', 'user.a')"
}

@test "in a new directory on a share, each way of making an entry gives one that lookups find" {
        require_root "to empty the kernel's caches"
        use_store bindfs
        fresh_mount
        syscalls "
                for name in 'original', 'moving':
                        os.mknod(name)
                os.mkdir('new')
                os.mknod('new/file')
                os.mkdir('new/dir')
                os.symlink('file', 'new/symlink')
                os.link('original', 'new/link')
                os.rename('moving', 'new/' + 'long' * 60)
                equal(libc.mount(None, b'.', None, 32, None), 0)  # drops the names
                for name in 'file', 'dir', 'symlink', 'link', 'long' * 60:
                        os.lstat('new/' + name)
                fails('ENOENT', os.lstat, 'new/absent')
                fails('ENAMETOOLONG', os.lstat, 'new/' + 'n' * 256)"
}

@test "what something else puts into a new directory on a share shows within two seconds" {
        use_store bindfs
        fresh_mount
        mkdir "$MNT/new"
        file=$(stored new/file)
        [[ ! -e $MNT/new/file ]]
        touch "$file"
        sleep 1
        stat "$MNT/new/file" || true
        sleep 1
        [[ -e $MNT/new/file ]]
}

@test "a new file with an old mtime is no conflict after a change that leaves the mtime alone" {
        fresh_mount
        syscalls "
                keep_size, punch_hole = 1, 2
                for number in range(20):
                        fd = create(str(number))
                        os.utime(fd, (1000, 1000))
                        equal(libc.fallocate64(fd, keep_size | punch_hole, ctypes.c_int64(0),
                                               ctypes.c_int64(9999)), 0)
                        time.sleep(0.02)
                        os.write(fd, b'content')
                        os.close(fd)"
        equal "$(conflicts_counted)" 0
}

@test "a new file is no conflict where the store's clock is not ours" {
        make_volume
        for offset in -3600 3600; do
                cc -shared -fPIC -o clock.so -x c - <<<"
                        #include <sys/syscall.h>
                        #include <time.h>
                        #include <unistd.h>
                        int clock_gettime(clockid_t clock, struct timespec *time)
                        {
                                int result = syscall(SYS_clock_gettime, clock, time);
                                time->tv_sec += clock == CLOCK_REALTIME ? $offset : 0;
                                return result;
                        }"
                AS_USER=(env ASAN_OPTIONS=verify_asan_link_order=0 "LD_PRELOAD=$PWD/clock.so")
                mount_volume
                AS_USER=()
                syscalls "
                        for number in range(20):
                                fd = create(f'$offset {number}', os.O_RDWR | os.O_DIRECT)
                                os.write(fd, b'first')
                                time.sleep(0.02)
                                os.write(fd, b'second')
                                os.close(fd)"
                equal "$(conflicts_counted)" 0
                unmount_volume
        done
}

@test "an open during the removal of another name leaves a file's names one inode" {
        fresh_mount
        touch "$MNT/a"
        for name in b c; do ln "$MNT/a" "$MNT/$name"; done
        remount_volume
        inject_into_daemon unlinkat delay_exit=300ms
        syscalls "
                fd = os.open('a', os.O_RDWR)
                if not os.fork():
                        os.unlink('b')
                        os._exit(0)
                time.sleep(0.15)
                os.close(os.open(f'/proc/self/fd/{fd}', os.O_RDONLY))
                os.wait()
                os.unlink('a')
                os.write(fd, b'cached')
                equal(Path('c').read_bytes(), b'cached')"
        end_injection
}

@test "removing and replacing files on a share does not fail the next syncfs" {
        use_store bindfs
        fresh_mount
        for name in removed replaced new; do echo content >"$MNT/$name"; done
        remount_volume
        rm "$MNT/removed"
        sync -f "$MNT"
        mv "$MNT/new" "$MNT/replaced"
        sync -f "$MNT"
}

@test "a listing that took over two seconds does not serve the next reader" {
        fresh_mount
        touch "$MNT"/{{1..300},late}
        late=$(stored late)
        mv "$late" late
        inject_into_daemon getdents64 delay_exit=2200ms:when=1
        syscalls "
                if not os.fork():
                        time.sleep(0.1)
                        os.rename('../late', '$late')
                        os._exit(0)
                with os.scandir() as unfinished:
                        next(unfinished)
                os.kill($tracer, 15)
                equal('late' in os.listdir(), True)"
}

# The delay is shorter than the time after which a busy thread counts as stuck.
@test "large reads from a share are under way at the same time" {
        (($(nproc) > 1)) || skip "needs two cores"
        use_store bindfs
        fresh_mount
        random_file "$MNT/file" 16M
        remount_volume
        inject_into_daemon pread64 delay_enter=2ms
        cat "$MNT/file" >/dev/null
        end_injection
        overlapping=$(grep -c unfinished trace) all=$(grep -c 'pread64(' trace)
        echo "$overlapping of $all calls overlap"
        ((overlapping * 4 > all))
}

@test "an mtime that could not be set is set by the second try" {
        fresh_mount
        touch "$MNT/file"
        inject_into_daemon utimensat error=EIO
        fails_with 'Input/output' touch -cm -d @1000000000 "$MNT/file"
        end_injection
        touch -cm -d @1000000000 "$MNT/file"
        remount_volume
        equal "$(stat -c %Y "$MNT/file")" 1000000000
}
