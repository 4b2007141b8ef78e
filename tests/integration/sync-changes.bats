#!/usr/bin/env bats
# An ordinary mount, whose folder something else changes.

load helpers
load offline
load stores
load sync

# every_change_shows RSYNC-OPTION...
every_change_shows() {
        fresh_mount
        (cd "$MNT" && mkdir -p dir/inner gone && ln -s one link &&
                echo old | tee grown shrunk same rewritten deleted renamed dir/inner/file gone/file)
        ls -lR "$MNT" >/dev/null
        cat "$MNT"/{grown,shrunk,same,rewritten} >/dev/null
        [[ ! -e $MNT/new ]]
        elsewhere 'echo more >>grown; truncate -s 1 shrunk; printf OLD | dd of=same conv=notrunc
                echo new >rewritten; rm -r deleted gone; mv renamed moved; mv dir other; echo new >new
                ln -sfn two link'
        deliver "$@"
        wait_two_seconds
        [[ -e $MNT/new && ! -e $MNT/deleted && ! -e $MNT/dir ]]
        equal "$(stat -c %s "$MNT"/{grown,shrunk} | xargs)" '9 1'
        VOL=far offline export expected
        diff -r --no-dereference expected "$MNT"
}

@test "files that are replaced, new, renamed or deleted show within two seconds" {
        every_change_shows
}

@test "files that are changed in place show within two seconds" {
        every_change_shows --inplace
}

@test "on a FUSE store, changes show once the store shows them" {
        use_store bindfs
        deliver() {
                rsync -a --checksum --delete --inplace far/ "$SERVER/vol"/ && sleep 1
        }
        every_change_shows
}

@test "opening gives the present file at once, even if its size and time are as before" {
        fresh_mount
        mkdir "$MNT"/{dir,next}
        echo first | tee "$MNT"/{file,dir/file} >/dev/null
        echo other >"$MNT/next/file"
        elsewhere 'printf later | dd of=file conv=notrunc'
        file=$(stored file) dir=$(stored dir) next=$(stored next)
        touch -r "$file" "far/${file##*/}"
        cat "$MNT"/{file,dir/file}

        cp -p "far/${file##*/}" "$file"
        equal "$(<"$MNT/file")" later
        mv "$dir" away && mv "$next" "$dir"
        equal "$(<"$MNT/dir/file")" other
}

@test "a write by name never lands in the file that used to have the name" {
        fresh_mount
        echo ours >"$MNT/file"
        file=$(stored file)
        stat "$MNT/file"
        mv "$file" "$file$MARKER"
        syscalls 'fails("ENOENT", os.truncate, "file", 1)'
        echo new >>"$MNT/file"
        remount_volume
        equal "$(cat "$MNT/file" "$MNT/file$MARKER" | xargs)" 'new ours'
}

@test "a file that is replaced or deleted while it is written survives as a conflict copy" {
        fresh_mount
        mkdir "$MNT/dir"
        echo base | tee "$MNT"/{replaced.txt,deleted.txt,archived.txt,dir/inside.txt} >/dev/null
        elsewhere 'echo theirs >replaced.txt; rm -r deleted.txt archived.txt dir'
        archived=$(stored archived.txt)
        exec 5>>"$MNT/replaced.txt" 6>>"$MNT/deleted.txt" 7>>"$MNT/dir/inside.txt" 8>>"$MNT/archived.txt"
        for fd in 5 6 7 8; do echo before >&$fd; done
        mkdir "$VOL/.stversions"
        mv "$archived" "$VOL/.stversions"
        deliver --exclude .stversions
        for fd in 5 6 7 8; do echo after >&$fd; done
        exec 5>&- 6>&- 7>&- 8>&-

        contains "$(daemon_log)" 'is a conflict copy of a file that something else has replaced'
        remount_volume
        equal "$(<"$MNT/replaced.txt")" theirs
        for name in replaced deleted archived inside; do
                equal "$(xargs <"$MNT/$name (conflict copy).txt")" 'base before after'
        done
        equal "$(find "$MNT" -type f | wc -l)" 5
}

@test "a file whose directory has left, with a symlink in its place, survives as a conflict copy" {
        fresh_mount
        mkdir "$MNT/dir"
        echo before >"$MNT/dir/file"
        dir=$(stored dir)
        exec 5>>"$MNT/dir/file"
        mv "$dir" away
        ln -s "$SCRATCH/away" "$dir"
        echo after >&5
        exec 5>&-
        remount_volume
        equal "$(xargs <"$MNT/file (conflict copy)")" 'before after'
}

@test "renaming a file that has just changed outside keeps its mtime, and fails no sync or close" {
        fresh_mount
        echo old | tee "$MNT"/{changed,replaced,held}
        elsewhere 'echo newer | tee changed replaced held; touch -d @1000000000 *'
        changed=$(stored changed) replaced=$(stored replaced) held=$(stored held)
        remount_volume
        syscalls "
                import shutil
                def theirs(path):
                        return path.replace('$VOL', '$SCRATCH/far')
                root, held = os.open('.', os.O_RDONLY), os.open('held', os.O_RDONLY)
                os.listdir()
                os.unlink('$replaced')
                for path in '$changed', '$replaced', '$held':
                        shutil.copy2(theirs(path), path)
                for name in 'changed', 'replaced', 'held':
                        os.rename(name, name + '.moved')
                os.close(held)
                equal(libc.syncfs(root), 0)"
        equal "$(cat "$MNT"/*.moved | xargs)" 'newer newer newer'
        equal "$(stat -c %Y "$MNT"/*.moved | uniq)" 1000000000
}

@test "a file that is only renamed, linked or given a mode outside keeps its writer" {
        fresh_mount
        file=$(stored file) moved=$(stored moved)
        exec 5>"$MNT/file"
        echo before >&5
        chmod 600 "$file"
        ln "$file" snapshot
        mv "$file" "$moved"
        echo after >&5
        exec 5>&-
        remount_volume
        equal "$(ls "$MNT")" moved
        equal "$(xargs <"$MNT/moved")" 'before after'
}

@test "a file that is changed in place is not written to again, and closing and syncing fail" {
        fresh_mount
        head -c 20000 /dev/zero | tr '\0' b >"$MNT/file"
        elsewhere 'printf theirs | dd of=file conv=notrunc'
        syscalls "
                import subprocess
                fd = os.open('file', os.O_RDWR)
                os.pread(fd, 20000, 0)
                subprocess.run(['rsync', '-ac', '--inplace', '$SCRATCH/far/', '$VOL/'], check=True)
                os.pwrite(fd, b'ours', 12288)
                fails('ESTALE', os.fsync, fd)
                os.pwrite(fd, b'more', 16384)
                fails('ESTALE', os.close, fd)"
        remount_volume
        VOL=far offline cat file | cmp - "$MNT/file"
        equal "$(tr -d b <"$MNT/file (conflict copy)" | tail -c 8)" oursmore
        offline check
}

@test "a file that is written anew in place, with its size and time as before, fails our close" {
        fresh_mount
        head -c 20000 /dev/zero | tr '\0' b >"$MNT/file"
        elsewhere 'head -c 20000 /dev/zero | tr "\0" n >file'
        file=$(stored file)
        remount_volume
        syscalls "
                fd = os.open('file', os.O_RDWR)
                os.pread(fd, 20000, 0)
                before = os.stat('$file')
                with open('$file', 'r+b') as outside:
                        outside.write(Path('$SCRATCH/far/${file##*/}').read_bytes())
                os.utime('$file', ns=(before.st_atime_ns, before.st_mtime_ns))
                os.pwrite(fd, b'o' * 4096, 4096)
                fails('ESTALE', os.close, fd)"
}

@test "a reader of a file that is written anew in place gets no noise and no invented zeros" {
        fresh_mount
        random_file "$MNT/file" 4000000
        elsewhere 'head -c 2000000 /dev/zero | tr "\0" n >file'
        remount_volume
        syscalls "
                import subprocess
                fd = os.open('file', os.O_RDONLY)
                os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_RANDOM)
                os.pread(fd, 10, 0)
                subprocess.run(['rsync', '-ac', '--inplace', '$SCRATCH/far/', '$VOL/'], check=True)
                equal(os.pread(fd, 4, 1000000), b'nnnn')
                fails('ESTALE', os.pread, fd, 4, 3000000)"
}

@test "appends through two shared mounts keep every line whole" {
        make_volume
        mkdir second
        mount_volume -o shared
        MNT=$SCRATCH/second mount_volume -o shared
        for folder in "$MNT" second; do
                for ((i = 0; i < 300; i++)); do printf '<%0200d>\n' $i >>"$folder/log"; done &
                writers+=($!)
        done
        wait "${writers[@]}"
        equal "$(grep -cE '^<[0-9]{200}>$' "$MNT/log")" 600
}

@test "after random work on two mounted copies and a merge, both show every surviving version" {
        fresh_mount
        cp -a "$VOL" far
        mkdir there
        VOL=$SCRATCH/far MNT=$SCRATCH/there mount_volume
        run_program diverge "${SYNC_SEED:-1}" "$(sample 2 15)" "$VOL" "$MNT" far there
        offline check --repair
        offline check
}
