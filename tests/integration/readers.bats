#!/usr/bin/env bats
# A reader beside a writer sees the present file within a second. slow/races.bats has torn sectors.

load helpers
load offline

setup() {
        make_scratch
        fresh_mount
        random_file "$MNT/file" 10000
        mkdir reader
        MNT=$SCRATCH/reader mount_volume -o ro
}

# is_seen SCRIPT: changes the file while a reader holds it open, as tail -f or an indexer would.
is_seen() {
        exec {held}<reader/file
        cat <&"$held" >/dev/null
        (cd "$MNT" && eval "$1")
        offline cat file | cmp - "$MNT/file"
        sleep 1.1
        equal "$(stat -c %s reader/file)" "$(stat -c %s "$MNT/file")"
        cmp reader/file "$MNT/file"
}

@test "a file that is held open is seen to grow, also by the one who holds it" {
        is_seen 'head -c 100000 /dev/urandom >>file'
        cmp - <(tail -c 100000 "$MNT/file") <&"$held"
}

@test "a file that is held open is seen to shrink" {
        is_seen 'truncate -s 3000 file'
}

@test "a file that is held open is seen to change in place" {
        is_seen 'echo changed | dd of=file bs=1 seek=5000 conv=notrunc status=none'
}

@test "a file that is held open is seen to be emptied and written anew" {
        is_seen 'random_file file 10000'
        syscalls "equal(os.pread($held, 20000, 0), Path('file').read_bytes())"
}

@test "a file that is held open is seen to be replaced" {
        is_seen 'random_file new 20000 && mv new file'
}

@test "new, renamed and removed names are seen" {
        equal "$(ls reader)" file
        [[ ! -e reader/new ]]
        mkdir "$MNT/new"
        mv "$MNT/file" "$MNT/new/moved"
        sleep 1.1
        [[ ! -e reader/file ]]
        same_tree "$MNT" reader
}

@test "a file that is replaced again and again can always be opened" {
        syscalls '
                Path("file").write_bytes(b"whole")
                time.sleep(1.1)
                if not os.fork():
                        for _ in range(4000):
                                Path("new").write_bytes(b"whole")
                                os.rename("new", "file")
                        os._exit(0)
                while not os.waitpid(-1, os.WNOHANG)[0]:
                        equal(Path("../reader/file").read_bytes(), b"whole")'
}
