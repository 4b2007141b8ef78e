#!/usr/bin/env bats
# check, and check --repair.

load helpers
load offline
load check

# The contents of the small files below a folder, whatever they are called.
contents() {
        find "$1" -type f -exec cat {} + | sort | xargs
}

# The backing files that are large enough to hold content, whatever they are called.
ciphertexts() {
        find "$VOL" -type f -size +511c ! -name 'xoofs.conf*' -exec cksum {} + | cut -d ' ' -f 1,2 |
                sort
}

side_file() {
        echo "${1%.long}.name"
}

@test "a sound volume passes, and check says what it cannot see without integrity" {
        random_file plain/file 10000
        fill_volume
        flip_byte "$(backing file)" 9000
        run -0 --separate-stderr offline check
        [[ -z $output ]]
        # shellcheck disable=SC2154 # run sets it.
        contains "$stderr" "cannot be detected"

        VOL=$SCRATCH/second
        mkdir "$VOL"
        fill_volume --integrity
        run -0 offline check
        [[ $output != *"cannot be detected"* ]]
}

@test "each stretch of damage is named by path and offset, and a repair leaves it as it is" {
        mkdir plain/dir
        random_file plain/dir/file 600000
        ln plain/dir/file plain/second-name
        fill_volume --integrity
        local file offset
        file=$(backing dir/file)
        for offset in 1030 $((8192 + 63 * 4096)) $((8192 + 64 * 4096)) $((8192 + 100 * 4096)); do
                flip_byte "$file" "$offset"
        done
        cp "$file" before
        run -4 offline check --repair
        contains "$output" "damaged: /dir/file: 480 bytes at offset 480 are damaged"
        contains "$output" "/dir/file: 8128 bytes at offset $((3840 + 63 * 4064)) are"
        contains "$output" "/dir/file: 4064 bytes at offset $((3840 + 100 * 4064)) are"
        contains "$output" "/second-name: 480 bytes at offset 480"
        cmp "$file" before
}

@test "several cores find the damage in large files in order, as one core does" {
        (($(nproc) > 1)) || skip "this machine has one core"
        random_file plain/first 20000000
        random_file plain/second 9000000
        fill_volume --integrity
        local file sector expected=()
        file=$(backing first)
        # Sectors are read in runs of about 64, and more runs at once the longer all is sound. So this
        # has damage alone, across runs, in neighbouring runs, after a long way, and last.
        for stretch in 5:1 190:200 2600:1 2602:1 2670:2 2900:1 4919:1; do
                sector=${stretch%:*}
                head -c $((${stretch#*:} * 4096)) /dev/urandom |
                        dd of="$file" bs=4096 seek=$((2 + sector)) conv=notrunc status=none
                expected+=("$((${stretch#*:} * 4064)) bytes at offset $((3840 + sector * 4064))")
        done
        flip_byte "$(backing second)" $((8192 + 2000 * 4096))

        run -4 --separate-stderr offline check
        equal "$(grep /first <<<"$output")" "$(printf 'damaged: /first: %s are damaged\n' "${expected[@]}")"
        equal "$(grep /second <<<"$output")" \
                "damaged: /second: 4064 bytes at offset $((3840 + 2000 * 4064)) are damaged"
        local on_several=$output
        taskset -pc "$(taskset -pc $BASHPID | grep -o '[0-9]*$')" $BASHPID
        run -4 --separate-stderr offline check
        equal "$(sort -s -k 2,2 <<<"$output")" "$(sort -s -k 2,2 <<<"$on_several")"
}

@test "one large file is read by several threads" {
        (($(nproc) > 1)) || skip "this machine has one core"
        require_root "to trace a process that forbids it"
        random_file plain/file 20000000
        fill_volume --integrity
        strace -ff -o reads -e trace=pread64 -P "$(backing file)" \
                "$XOOFS" check --password-file "$PASSWORD" "$VOL"
        # strace writes a file for each thread. More than one must have read five runs or more.
        (($(grep -cE '= [0-9]{6}$' reads.* | grep -cvE ':[0-4]$') > 1))
}

@test "bad headers, cut files, symlinks and attributes are found even without integrity" {
        local name
        for name in header blank cut attribute; do
                random_file "plain/$name" 5000
        done
        setfattr -n user.note -v kept plain/attribute
        ln -s target plain/link
        fill_volume
        local header blank cut attribute link stored
        header=$(backing header) blank=$(backing blank) cut=$(backing cut)
        attribute=$(backing attribute) link=$(backing link)
        stored=$(getfattr --absolute-names "$attribute" | grep ^user)
        flip_byte "$header" 0
        dd if=/dev/zero of="$blank" bs=512 count=1 conv=notrunc status=none
        truncate -s 20 "$cut"
        setfattr -n "$stored" -v short "$attribute"
        setfattr -n user.xoofs.rot -v x "$attribute"
        ln -sfn /etc/passwd "$link"

        run -4 offline check
        contains "$output" "/header: its header is damaged"
        contains "$output" "/blank: its header is lost"
        contains "$output" "/cut: its backing file was cut short"
        contains "$output" "/attribute: its attribute user.note is damaged"
        contains "$output" "stored as user.xoofs.rot"
        contains "$output" "/link: the symlink's target is damaged"

        run -4 offline export out attribute
        contains "$output" "/attribute: its attribute user.note is damaged"
        contains "$output" "/attribute: the name of one of its attributes is damaged"
        cmp out/attribute plain/attribute
}

@test "what a crash leaves is no damage" {
        random_file plain/appended 20000
        mkdir plain/new
        touch "plain/$LONG"
        fill_volume --integrity
        local appended
        appended=$(backing appended)
        rm -f "$(backing new)/xoofs.dir" "$(backing "$LONG")"
        truncate -s 16384 "$appended"
        run -0 offline check
        contains "$output" "note: /appended: it ends abruptly"
}

@test "a file that has a size but not one stored byte is damage" {
        random_file plain/lost 20000
        touch plain/empty
        fill_volume
        local lost size
        lost=$(backing lost) size=$(stat -c %s "$lost")
        truncate -s 0 "$lost"
        truncate -s "$size" "$lost"
        run -4 offline check
        contains "$output" /lost:
        [[ $output != */empty* ]]
}

@test "strays are a note, and stay where they are" {
        echo text >plain/file
        fill_volume
        local file before
        file=$(backing file)
        mkdir "$VOL/lost+found" "$VOL/.stfolder"
        echo junk | tee "$VOL/.DS_Store" "$VOL/desktop.ini" >"$file:Zone.Identifier"
        cp "$file" "$VOL/.syncthing.${file##*/}.tmp"
        cp -a "$VOL" copy
        mv copy "$VOL/backup"
        cp "$VOL/xoofs.conf" "$VOL/xoofs (conflicted copy).conf"
        before=$(volume_state)
        run -0 offline check --repair
        equal "$(grep -c '^note: .*stray' <<<"$output")" 8
        equal "$(volume_state)" "$before"
}

@test "id files and either copy of the configuration are restored, and times are kept" {
        mkdir plain/{missing,empty,flipped,childless}
        touch plain/{missing,empty,flipped}/file
        fill_volume
        local missing empty flipped childless copy
        missing=$(backing missing) empty=$(backing empty) flipped=$(backing flipped)
        childless=$(backing childless)
        cp "$missing/xoofs.dir" id
        chmod u+w "$VOL"/*/xoofs.dir
        rm "$missing/xoofs.dir"
        touch -r plain/missing "$missing"
        truncate -s 0 "$empty/xoofs.dir" "$childless/xoofs.dir"
        flip_byte "$flipped/xoofs.dir" 5
        repair_fully
        contains "$found" "/missing: its id file xoofs.dir is missing"
        contains "$found" "/flipped: its id file xoofs.dir is damaged"
        identical plain out
        cmp id "$missing/xoofs.dir"

        for copy in xoofs.conf xoofs.conf.bak; do
                flip_byte "$VOL/$copy" 40
                rm -r out
                repair_fully
                contains "$found" "$copy is missing or damaged"
                cmp "$VOL/xoofs.conf" "$VOL/xoofs.conf.bak"
        done
}

@test "an empty root with a corrupt id file is mended, but a foreign configuration is refused" {
        make_volume
        cp "$VOL/xoofs.conf" foreign.conf
        chmod u+w "$VOL/xoofs.dir"
        flip_byte "$VOL/xoofs.dir" 0
        run -4 offline ls
        repair_fully

        VOL=$SCRATCH/second
        mkdir "$VOL"
        touch plain/empty
        echo text >plain/file
        fill_volume
        cp foreign.conf "$VOL/xoofs.conf"
        local before
        before=$(volume_state)
        run -4 offline check --repair
        contains "$output" "it is another volume's"
        equal "$(volume_state)" "$before"
}

@test "conflict copies of files, symlinks and directories are adopted under names that say so" {
        mkdir plain/dir
        echo inner >plain/dir/file
        echo text >plain/report.txt
        ln -s report.txt plain/link
        fill_volume
        local report dir link suffix
        report=$(backing report.txt) dir=$(backing dir) link=$(backing link)
        for suffix in ' (conflicted copy)' .sync-conflict-20260101-120000-ABCDEFG -laptop; do
                cp -a "$report" "$report$suffix"
        done
        cp -a "$dir" "$dir (1)"
        mv "$link" "$link 2"
        repair_fully
        contains "$found" "/report.txt: has a conflict copy"
        equal "$(cat out/report{,' (conflict copy'{,' 2',' 3'}')'}.txt | xargs)" "text text text text"
        equal "$(cat "out/dir (conflict copy)/file")" inner
        equal "$(readlink "out/link (conflict copy)")" report.txt
}

@test "conflict copies of long names, their side files and the id file are sorted out" {
        local widest
        widest=$(repeat é 125).text
        echo one >"plain/$widest"
        echo two >"plain/$LONG"
        fill_volume
        local one two
        one=$(backing "$widest") two=$(backing "$LONG")
        cp "$one" "${one%.long} (conflicted copy).long"
        cp "$one" "$one.sync-conflict-1"
        cp "$(side_file "$one")" "${one%.long} (conflicted copy).name"
        cp "$two" "${two%.long}.sync-conflict-1.long"
        mv "$(side_file "$two")" "${two%.long}.sync-conflict-1.name"
        cp "$VOL/xoofs.dir" "$VOL/xoofs (conflicted copy).dir"
        cp "$VOL/xoofs.dir" "$VOL/xoofs.sync-conflict-1.dir"
        repair_fully
        equal "$(contents out)" "one one one two two"
        equal "$(cat "out/$LONG" "out/$LONG (conflict copy)")" $'two\ntwo'
        equal "$(cat "out/$(repeat é 117) (conflict copy).text")" one
        prints_nothing find "$VOL" -name '*conflict*'
}

@test "two directories that were merged show the files of both" {
        mkdir plain/{here,there}
        echo mine >plain/here/same
        echo theirs >plain/there/same
        echo long >"plain/there/$LONG"
        fill_volume
        local here there
        here=$(backing here) there=$(backing there)
        mv "$there/xoofs.dir" "$here/xoofs.sync-conflict-1.dir"
        mv "$there"/* "$here"
        repair_fully
        contains "$found" "/here/same: belongs to another directory of the same name"
        equal "$(cat out/here/{same,"same (conflict copy)","$LONG"} | xargs)" \
                "mine theirs long"
}

@test "a misplaced entry is adopted, and does not outvote the others when the id file is lost" {
        mkdir plain/dir
        touch plain/dir/{a,b,c}
        echo moved >plain/file.txt
        fill_volume
        local dir
        dir=$(backing dir)
        mv "$(backing file.txt)" "$dir"
        rm -f "$dir/xoofs.dir"
        repair_fully
        equal "$(ls out/dir)" $'a\nb\nc\nfile.txt'
}

@test "entries whose names are lost become reachable" {
        mkdir plain/dir
        echo inner >plain/dir/file
        echo rotten >plain/rotten
        echo renamed >plain/renamed
        echo long >"plain/$LONG"
        fill_volume
        local dir rotten renamed
        dir=$(backing dir) rotten=$(backing rotten) renamed=$(backing renamed)
        rm -f "$(side_file "$(backing "$LONG")")"
        mv "$dir" "$VOL/$(repeat A 43)"
        mv "$rotten" "${rotten%?}"
        mv "$renamed" "$VOL/holiday.jpg"
        repair_fully
        contains "$found" "/[holiday.jpg]: its name is lost"
        equal "$(cat out/recovered-*/file)" inner
        equal "$(contents out)" "inner long renamed rotten"
}

@test "an entry of another volume is reported, and keeps its name" {
        echo text >plain/file
        fill_volume
        local foreign
        foreign=$(backing file)
        VOL=$SCRATCH/second
        mkdir "$VOL"
        make_volume
        cp "$foreign" "$VOL"
        run -4 offline check --repair
        contains "$output" "${foreign##*/} deciphers"
        cmp "$foreign" "$VOL/${foreign##*/}"
}

@test "anything in the place of a side file is survived, and neither followed nor deleted" {
        mkdir plain/{fifo,symlink,huge,directory,content} outside
        local name
        for name in fifo symlink huge directory content; do
                echo "$name" >"plain/$name/$LONG"
        done
        echo precious >plain/precious
        echo untouched >outside/victim
        fill_volume
        local -A dirs
        for name in fifo symlink huge directory content; do
                dirs[$name]=$(backing "$name")
        done
        local before file
        before=$(describe outside)
        for name in fifo symlink huge directory; do
                for file in "${dirs[$name]}"/{xoofs.dir,*.name}; do
                        rm -f "$file"
                        case $name in
                        fifo) mkfifo "$file" ;;
                        symlink) ln -s "$SCRATCH/outside/victim" "$file" ;;
                        huge) truncate -s 1T "$file" ;;
                        directory) mkdir "$file" && echo data >"$file/data" ;;
                        esac
                done
        done
        mv -f "$(backing precious)" "${dirs[content]}/xoofs.dir"
        ln -s "$SCRATCH/outside/victim" "$VOL/xoofs.repair"
        ln -s "$SCRATCH/outside" "$VOL/elsewhere"

        repair_fully
        equal "$(contents out)" "content directory fifo huge precious symlink"
        equal "$(describe outside)" "$before"
        equal "$(cat "${dirs[directory]}"/set-aside-*/data | xargs)" "data data"
}

@test "an ordinary user repairs inside a 0555 directory, and is told what cannot be read" {
        mkdir plain/locked
        echo text >"plain/locked/$LONG"
        use_ordinary_user
        fill_volume
        local locked file
        locked=$(backing locked) file=$(backing "locked/$LONG")
        cp -a "$file" "$file (conflicted copy)"
        rm -f "$locked/xoofs.dir"
        chmod 555 "$locked"
        repair_fully
        equal "$(contents out)" "text text"
        equal "$(stat -c %a "$locked")" 555

        chmod 200 "$file"
        run -1 offline check
        contains "$output" "failed: /locked/$LONG: cannot check it: Permission denied"
        offline check --repair
        equal "$(stat -c %a "$file")" 200
}

@test "a sector that the disk cannot read is told apart from a damaged one" {
        require_root "to trace a process that forbids it"
        random_file plain/file 20000
        fill_volume
        # The first read is of the header.
        ONLY_ON=$(backing file) run -4 injecting pread64:error=EIO:when=2+ check
        contains "$output" "/file: 20000 bytes at offset 0 cannot be read from the disk"
}

@test "a side file that the disk cannot read just now is not taken for a lost name" {
        require_root "to trace a process that forbids it"
        touch "plain/$LONG" plain/other
        fill_volume
        ONLY_ON=$(side_file "$(backing "$LONG")") run -1 injecting pread64:error=EIO check --repair
        contains "$output" "checked 1 file"
        equal "$(offline ls)" "$LONG"$'\nother'
}

@test "random rot never crashes a check, a repair settles, and no content is deleted" {
        mkdir -p plain/{a,b/"$LONG"}
        local n round
        for n in {1..6}; do
                random_file "plain/a/$n" $((n * 1500))
                random_file "plain/b/$LONG/$n$LONG" $((n * 700))
                ln -s "$n" "plain/b/$n"
        done
        fill_volume --integrity
        mv "$VOL" sound
        for round in $(seq "${ROT_ROUNDS:-8}"); do
                echo "round $round"
                rm -rf "$VOL" out
                cp -a sound "$VOL"
                run_program rot "$VOL" "$round"
                local before
                before=$(ciphertexts)
                run offline check --repair
                ((status == 0 || status == 4))
                equal "$(ciphertexts)" "$before"
                run offline check --repair
                ((status == 0 || status == 4))
                run -1 grep -E '^(repaired|fixable|failed):' <<<"$output"
                run offline export out
                ((status == 0 || status == 4))
        done
}

@test "a file whose reading gives ESTALE does not pass for one that was removed" {
        mkdir -p plain
        echo text >plain/stale
        fill_volume
        ONLY_ON=$(backing stale) fails_with 'stale: cannot check it' injecting pread64:error=ESTALE check
}
