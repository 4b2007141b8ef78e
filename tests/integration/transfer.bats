#!/usr/bin/env bats
# ls, cat, export and import.

load helpers
load offline

setup() {
        make_scratch
        mkdir plain
}

# On a disk, writing out many inodes would hold up every test that syncs meanwhile.
work_in_memory() {
        ((EUID == 0)) || return 0
        use_tmpfs 1G
        mount -o remount,nr_inodes=0 "$DISK"
        cd "$DISK" && mkdir plain
}

on_one_core() {
        taskset -pc "$(taskset -pc $$ | grep -o '[0-9]*$')" "$BASHPID" >/dev/null && "$@"
}

has_entries() {
        [[ $(ls -A "$1") ]]
}

has_directories() {
        (($(find "$VOL" -mindepth 1 -type d | wc -l) >= $1))
}

@test "the four sample volumes export as the tree that they were made from" {
        rmdir plain
        tar --xattrs -xf "$TOP/tests/data/format-1.tar.gz"
        echo 'corréct horse' >"$PASSWORD"
        local samples=(xoofff-* adiantum-*)
        equal "${#samples[@]}" 4
        for VOL in "${samples[@]}"; do
                offline export "out-$VOL"
                same_tree plain "out-$VOL"
                equal "$(getfattr --only-values -n user.note "out-$VOL/hello.txt")" kept
                offline check
        done
}

@test "a round trip keeps times, modes, owners, links, special files, attributes and ACLs" {
        varied_tree
        fill_volume --name-max 48 --integrity
        run -0 offline export out
        [[ -z $output ]]
        identical plain out
}

@test "a mount shows what was imported" {
        varied_tree
        fill_volume
        mount_volume
        identical plain "$MNT"
}

@test "a sparse file of 1 TiB goes in and out without filling its holes" {
        truncate -s 1T plain/sparse
        echo middle | dd of=plain/sparse bs=1 seek=$((5 << 30)) conv=notrunc status=none
        fill_volume --integrity
        offline export out
        equal "$(stat -c %s out/sparse)" $((1 << 40))
        equal "$(dd if=out/sparse bs=1 skip=$((5 << 30)) count=6 status=none)" middle
        (($(du -sk "$VOL" | cut -f 1) < 200 && $(du -sk out | cut -f 1) < 200))
}

@test "a path selects one directory or one file, and import makes it" {
        mkdir plain/a
        echo one >plain/a/one
        echo two >plain/two
        chmod 750 plain
        make_volume
        offline import plain /new/place/
        offline import plain/two new
        equal "$(offline ls new)" $'place\ntwo'
        offline export whole new/place
        identical plain whole
        equal "$(stat -c '%a %y' whole)" "$(stat -c '%a %y' plain)"
        offline export single /new/place/a/one
        equal "$(ls single)" one
        run -1 offline export never new/nothing
        contains "$output" "new/nothing: no such file"
        [[ ! -e never ]]
}

@test "a folder that exists keeps its own mode, and does not pass its ACL to the copies" {
        mkdir plain/dir
        echo secret >plain/dir/file
        fill_volume
        mkdir -m 711 out
        setfacl -d -m u:4321:rwx out
        offline export out
        identical plain out
        equal "$(stat -c %a out)" 711
}

@test "ls sorts names, and with -l shows type, mode, links, size, time and target" {
        mkdir plain/b
        random_file plain/c 5000
        chmod 4640 plain/c
        ln -s c plain/.a
        fill_volume
        equal "$(offline ls)" $'.a\nb\nc'
        prints_nothing offline ls b
        TZ=UTC run -0 offline ls -l
        [[ ${lines[0]} == lrwxrwxrwx*' 1 2001-09-09 01:46 .a -> c' ]]
        [[ ${lines[1]} == drwxr-xr-x*' b' ]]
        [[ ${lines[2]} == "-rwSr-----  1 $(id -un)"*' 5000 2001-09-09 01:46 c' ]]
        equal "$(TZ=UTC offline ls -l /b/../c)" "${lines[2]}"
}

@test "ls keeps control characters from a terminal, and gives them to a pipe" {
        touch plain/$'a\eb'
        fill_volume
        equal "$(offline ls)" $'a\eb'
        contains "$(on_terminal "$XOOFS" ls --password-file "$PASSWORD" "$VOL")" 'a\x1bb'
}

@test "cat prints a file, follows symlinks within the volume and no further" {
        mkdir plain/dir
        random_file plain/file 600000
        ln -s ../file plain/dir/up
        ln -s "$PASSWORD" plain/absolute
        ln -s ../password plain/outside
        ln -s loop plain/loop
        mkfifo plain/fifo
        fill_volume
        offline cat file | cmp - plain/file
        offline cat /dir/up | cmp - plain/file
        fails_with "leads out of the volume" offline cat absolute
        fails_with "leads out of the volume" offline cat outside
        fails_with "leads out of the volume" offline cat ../password
        fails_with "Too many levels" offline cat loop
        fails_with "is a directory" offline cat dir
        fails_with "not a regular file" offline cat fifo
        fails_with "Not a directory" offline cat file/
        local status=0
        offline cat file >/dev/full || status=$?
        equal "$status" 1
}

@test "reading commands write nothing, not even a lost id file or configuration copy" {
        mkdir plain/dir
        echo text >plain/dir/file
        fill_volume
        rm -f "$(backing dir)/xoofs.dir" "$VOL/xoofs.conf.bak"
        local before
        before=$(volume_state)
        equal "$(offline ls dir)" file
        equal "$(offline cat dir/file)" text
        offline export out
        run -4 offline check
        equal "$(volume_state)" "$before"
}

@test "what exists is replaced only with --overwrite, and the rest is copied" {
        echo new >plain/both
        echo other >plain/other
        fill_volume
        mkdir out
        echo old >out/both
        ln out/both bystander
        run -1 offline export out
        contains "$output" "/both: not copied: it already exists"
        contains "$output" --overwrite
        equal "$(cat out/both out/other)" $'old\nother'
        offline export --overwrite out
        equal "$(cat out/both bystander)" $'new\nold'

        echo newer >plain/both
        run -1 offline import plain
        equal "$(offline cat both)" new
        offline import --overwrite plain
        equal "$(offline cat both)" newer
}

@test "a directory and a file never replace each other" {
        mkdir -p plain/a other/b
        touch plain/a/inner plain/b
        echo kept | tee other/a >other/b/inner
        fill_volume
        run -1 offline export --overwrite other
        equal "$(cat other/a other/b/inner)" $'kept\nkept'
        run -1 offline import --overwrite other
        offline export out
        identical plain out
}

@test "an overwrite that fails half way leaves the old file and nothing else" {
        echo old >plain/file
        use_tmpfs 1m
        fill_volume
        random_file plain/file 2000000
        run -1 offline import --overwrite plain
        contains "$output" "No space left"
        equal "$(offline ls)" file
        equal "$(offline cat file)" old

        VOL=$SCRATCH/vol
        fill_volume
        mkdir "$DISK/out"
        echo old >"$DISK/out/file"
        run -1 offline export --overwrite "$DISK/out"
        equal "$(ls -A "$DISK/out")" file
        equal "$(cat "$DISK/out/file")" old
}

@test "a kill leaves the old file, and an interrupt also removes the partial one" {
        random_file plain/file 2000000
        fill_volume
        mkdir out
        echo old >out/file
        run -1 injecting pwrite64:signal=TERM:when=2 export --overwrite out
        contains "$output" "stopped before the end"
        equal "$(ls -A out)" file
        run -137 injecting pwrite64:signal=KILL:when=2 export --overwrite out
        equal "$(cat out/file)" old
        [[ $(ls -A out) == .partial-*$'\nfile' ]]
}

@test "a target without hard links, modes or exclusive renames still gets every file" {
        echo text >plain/one
        ln plain/one plain/two
        fill_volume
        run -0 injecting linkat,fchmod:error=EPERM export out
        contains "$output" "cannot be a hard link"
        contains "$output" "were not kept"
        equal "$(cat out/one out/two)" $'text\ntext'
        injecting renameat2:error=EINVAL:when=1 export single one
        equal "$(ls -A single)" one
}

@test "export never writes through a symlink in the target" {
        mkdir plain/dir outside out
        echo text | tee plain/dir/file plain/file >plain/dangling
        fill_volume
        echo untouched >outside/victim
        ln -s ../outside out/dir
        ln -s ../outside/victim out/file
        ln -s ../outside/new out/dangling
        local before
        before=$(describe outside)
        run -1 offline export out
        run -1 offline export --overwrite out
        contains "$output" "/dir: not copied"
        equal "$(describe outside)" "$before"
        [[ ! -L out/file && $(<out/file) == text ]]
}

@test "import never writes through a symlink in the volume, nor above its root" {
        mkdir -p outside plain/real more/link
        ln -s "$SCRATCH/outside" plain/link
        ln -s real plain/inner
        touch more/link/file
        fill_volume
        run -1 offline import --overwrite more
        fails_with "leads through a symlink" offline import more link
        fails_with "leads through a symlink" offline import more inner/below
        fails_with "leads out of the volume" offline import more ../outside
        prints_nothing ls -A outside
        offline export out
        identical plain out
}

@test "the volume's folder and its mounts are refused as the other side" {
        mkdir plain/vol
        echo secret >plain/vol/file
        fill_volume
        ln -s "$(backing vol)" alias
        local before
        before=$(volume_state)
        fails_with "inside the volume" offline export "$VOL"
        fails_with "inside the volume" offline export "$VOL/new"
        fails_with "inside the volume" offline export alias/new
        fails_with "inside the volume" offline import alias
        fails_with "would land in the volume itself" offline export --overwrite .
        equal "$(volume_state)" "$before"

        mount_volume -o ro
        fails_with "inside a mount of it" offline import "$MNT" copy
        run -0 offline import . everything
        contains "$output" "./vol: left out"
        contains "$output" "./mnt: left out"
}

@test "beside a writable mount, reading and repairing work and an import is refused as busy" {
        fresh_mount
        echo text >"$MNT/file"
        equal "$(offline cat file)" text
        offline check
        run -5 offline import plain
        offline check --repair
        fails_with "inside a mount of it" offline export "$MNT/copy"
}

@test "export names each damaged entry, leaves nothing of it, copies the rest and exits 4" {
        local name
        for name in sector header cut conflict sound; do
                random_file "plain/$name" 400000
        done
        ln -s sound plain/link
        fill_volume --integrity
        local sector header cut conflict link
        sector=$(backing sector) header=$(backing header) cut=$(backing cut)
        conflict=$(backing conflict) link=$(backing link)
        flip_byte "$sector" $((8192 + 70 * 4096))
        flip_byte "$header" 3
        truncate -s 100 "$cut"
        mv "$conflict" "$conflict (conflicted copy)"
        ln -sfn "$(readlink "$link" | rev)" "$link"

        run -4 offline export out
        contains "$output" "/sector: not copied: damaged at offset $((3840 + 70 * 4064))"
        contains "$output" "/header: not copied: its header is damaged"
        contains "$output" "/cut: not copied"
        contains "$output" "/link: not copied"
        equal "$(ls -A out)" $'conflict (conflicted copy)\nsound'
        cmp "out/conflict (conflicted copy)" plain/conflict
        cmp out/sound plain/sound

        local status=0
        offline cat sector >start || status=$?
        equal "$status" 4
        head -c $((3840 + 70 * 4064)) plain/sector | cmp - start
        run -4 offline cat header
        run -4 offline cat cut
        run -0 offline ls
        contains "$output" "conflict (conflicted copy)"
}

@test "an ordinary user copies 0555 directories and 0444 files, also over themselves" {
        mkdir -p plain/locked/inner
        echo text >plain/locked/inner/file
        ln plain/locked/inner/file plain/locked/second-name
        setfattr -n user.note -v kept plain/locked plain/locked/inner/file
        setfacl -m u:4321:r plain/locked/inner/file
        chmod 444 plain/locked/inner/file
        chmod 555 plain/locked/inner plain/locked
        use_ordinary_user
        fill_volume
        offline import --overwrite plain
        offline export out
        identical plain out
        offline export --overwrite out
        identical plain out
}

@test "an ordinary user is told of owners that are lost, and gets no set-id bits for them" {
        require_root "to make files of another user"
        use_ordinary_user
        echo text | tee plain/program >plain/private
        chmod 6755 plain/program
        chmod 600 plain/private
        make_volume
        run -1 offline import plain
        contains "$output" "plain/private: cannot open it: Permission denied"
        contains "$output" "1 entry did not keep its owner"
        contains "$(offline ls -l)" "-rwxr-xr-x  1 nobody"
}

@test "a tree 1,500 directories deep goes in, is checked and comes out with 512 descriptors" {
        work_in_memory
        mkdir -p "plain/$(repeat d/ 1500)" "plain/$(repeat d/ 700)$(repeat e/ 300)"
        echo bottom >"plain/$(repeat d/ 1500)file"
        ln "plain/$(repeat d/ 1500)file" "plain/$(repeat d/ 700)second-name"
        make_volume
        ulimit -n 512
        offline import plain
        offline check
        offline export out
        list_by_depth() {
                find "$1" -mindepth 1 -printf '%d %f %T@ %n\n' | sort
        }
        same_output plain out list_by_depth
        equal "$(offline cat "$(repeat d/ 1500)file")" bottom
}

# FILE_COUNT=200000 runs this at full scale, which takes ten seconds.
@test "many files, half of them in one directory, go in and out under ulimit -n 1024" {
        work_in_memory
        local count=${FILE_COUNT:-20000}
        mkdir plain/{wide,{0..999}}
        seq $((count / 2)) | awk '{ print "plain/wide/" $1, "plain/" $1 % 1000 "/" $1 }' |
                xargs touch
        make_volume
        ulimit -n 1024
        offline import plain
        run -0 offline check
        contains "$output" "checked $count files in 1002 directories"
        equal "$(offline ls wide | wc -l)" $((count / 2))
        offline export out
        equal "$(find out -type f | wc -l)" "$count"
}

@test "long work shows its progress on a terminal" {
        random_file plain/file 3000000
        fill_volume
        local command=(strace -f -o /dev/null -e trace=pwrite64 -e inject=pwrite64:delay_exit=100000
                "$XOOFS" export --password-file "$PASSWORD" "$VOL" out)
        ASAN_OPTIONS=detect_leaks=0 run -0 on_terminal "${command[@]}"
        contains "$output" exporting
        contains "$output" "2.9 MiB"
        contains "$output" "copied 1 file"
}

@test "a half-migrated volume is read whole, and not written" {
        varied_tree
        fill_volume
        mv "$VOL" unmigrated
        local fault
        for fault in pwrite64:signal=KILL:when=6 symlinkat:signal=KILL \
                unlinkat:signal=KILL:when=3; do
                rm -rf "$VOL" out
                cp -a unmigrated "$VOL"
                run -137 injecting "$fault" migrate --yes --cipher adiantum --integrity
                grep -q '"migration"' "$VOL/xoofs.conf"
                offline export out
                # The times of the directories that were being converted are only in the journal.
                describe_files() {
                        describe "$1" | grep -av ' d [0-7]'
                }
                same_output plain out describe_files
                same_output plain out checksums
                offline cat link | cmp - plain/dir/large
                offline check
        done
        fails_with "xoofs migrate" offline import plain
        fails_with "xoofs migrate" offline check --repair
}

@test "after a failed sync no copy gets its name, since a later sync does not report the loss" {
        truncate -s 64M plain/{1,2,3}
        fill_volume
        # strace counts for each thread apart, and one core makes one worker.
        run -1 on_one_core injecting syncfs:error=EIO:when=1 export out
        prints_nothing ls -A out
}

@test "what a killed run has left in the source does not take the place of a file" {
        for name in {1..8}; do echo "whole $name" >"plain/$name"; done
        fill_volume
        run -137 injecting syncfs:signal=KILL export out
        for draft in out/.partial-*; do echo partial | tee "$draft" >"plain/${draft#out/}"; done
        offline import --overwrite plain
        offline export --overwrite out
        same_tree plain out
}

@test "a file that is cut short while it is copied is not filled up with zeros" {
        random_file plain/file 100000
        fill_volume
        file=$(backing file)
        injecting ftruncate:delay_exit=500ms export out 3>&- &
        eventually has_entries out
        truncate -s 0 "$file"
        if wait $!; then cmp plain/file out/file; else prints_nothing ls -A out; fi
}

@test "a new file with the number of one that was copied does not become a link to that copy" {
        make_volume
        volume=$VOL
        use_ext4 16M
        VOL=$volume
        mkdir -p "$DISK"/vol/{a,b}/sub
        mapfile -t dirs < <(find "$DISK/vol" -name sub)
        echo old >"${dirs[0]}/1"
        ln "${dirs[0]}"/{1,2}
        injecting mkdirat:delay_exit=1s:when=3 import "$DISK/vol" 3>&- &
        eventually has_directories 3
        sleep 0.2
        rm "${dirs[0]}"/{1,2}
        echo new >"${dirs[1]}/1"
        ln "${dirs[1]}"/{1,2}
        wait $! || :
        offline export out
        run ! grep -r old "out/${dirs[1]#"$DISK/vol/"}"
}

@test "ls fails if a name cannot be read, and follows an entry to its new backing name" {
        touch "plain/$(repeat l 200)" plain/short
        fill_volume
        ONLY_ON=$(echo "$VOL"/*.name) run -1 injecting pread64:error=EIO ls
        ONLY_ON=$(offline path short) run -0 injecting statx:error=ENOENT:when=1 ls -l
}
