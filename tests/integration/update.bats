#!/usr/bin/env bats
# import and export with --update, --delete and --dry-run.

load helpers
load offline
load stores

setup() {
        make_scratch
        mkdir plain
}

mirror() {
        offline import --update --delete "$@" plain && offline export --update --delete "$@" out
}

# state_of FOLDER: changes whenever anything there is written.
state_of() {
        VOL=$1 volume_state
}

@test "a second run writes nothing, and a later one only what has changed" {
        varied_tree
        make_volume
        mirror
        identical plain out
        { volume_state && state_of out; } >before
        mirror
        { volume_state && state_of out; } | diff before -

        number=$(stat -c %i out/line*)
        flip_byte plain/dir/large 5
        echo new >plain/dir/new
        ln plain/empty plain/dir/linked
        ln -sfn empty plain/link
        chmod 600 plain/line*
        rm -r plain/ddd* plain/dangling
        mirror
        identical plain out
        equal "$(stat -c %i out/line*)" "$number"
}

@test "a newer target is kept and named, unless --overwrite is given too" {
        echo old | tee plain/same >plain/file
        fill_volume
        offline export out
        echo newer >out/file
        number=$(stat -c %i out/same)
        run -0 offline export --update out
        contains "$output" "/file: not copied: the target's is newer"
        equal "$(cat out/file)" newer
        offline export --update --overwrite out
        identical plain out
        equal "$(stat -c %i out/same)" "$number"
}

@test "a run that is killed resumes, and leaves no trace" {
        mkdir plain/dir
        for name in {1..20}; do echo "$name" >"plain/dir/$name"; done
        chmod 555 plain/dir
        make_volume
        run ! injecting renameat,renameat2:signal=KILL:when=8 import --update plain
        run -0 offline import --update --dry-run plain
        contains "$output" 'would copy 13 files; 7 were up to date'
        offline import --update plain
        offline export out
        identical plain out
}

@test "--delete keeps what is excluded, and takes entries that have changed their type" {
        mkdir -p plain/{was-dir/sub,closed/gone,stays} outside
        touch plain/{was-file,was-dir/sub/file,closed/gone/file,stays/file} outside/file
        chmod 555 plain/closed/gone plain/closed
        use_ordinary_user
        make_volume
        mirror
        as_user sh -ec 'chmod -R u+w plain/closed
                (cd plain; rm -r was-dir was-file closed/gone stays)
                chmod 555 plain/closed
                mkdir plain/was-file; touch plain/was-dir plain/was-file/inner out/stays/kept.log
                ln -s ../outside out/link'
        mirror --exclude '*.log'
        equal "$(ls out/stays)" kept.log
        rm -r out/stays
        identical plain out
        [[ -e outside/file ]]
}

@test "--delete removes nothing if the source is empty, or has something that cannot be read" {
        mkdir plain/dir empty
        echo text | tee plain/{file,extra} >plain/dir/inner
        use_ordinary_user
        make_volume
        offline import plain
        rm plain/extra
        run -1 offline import --update --delete empty
        contains "$output" 'nothing is removed, as the source is empty'
        for closed in file dir; do
                chmod a-r plain/$closed
                run -1 offline import --update --delete plain
                contains "$output" "plain/$closed: nothing is removed"
                chmod a+r plain/$closed
        done
        run -2 offline import --delete plain/file
        equal "$(offline cat extra)" text
        chmod 0 plain/dir
        offline import --update --delete --exclude dir plain
        equal "$(offline ls)" $'dir\nfile'
}

@test "--delete removes nothing if the volume has a damaged or hidden entry" {
        random_file plain/file 20000
        fill_volume --integrity
        mkdir out
        touch out/extra
        file=$(backing file)
        flip_byte "$file" 9000
        run -4 offline export --update --delete out
        contains "$output" 'nothing is removed'
        flip_byte "$file" 9000
        random_file "$VOL/$(repeat A 43)" 2000
        run -4 offline export --update --delete out
        contains "$output" 'nothing is removed'
        [[ -e out/extra ]]
}

@test "--delete keeps the copy of a file whose long name the volume has lost" {
        echo text >"plain/$(repeat n 200)"
        fill_volume
        offline export out
        rm "$VOL"/*.name
        run -4 offline export --update --delete out
        contains "$output" 'nothing is removed'
        cmp {plain,out}/"$(repeat n 200)"
}

@test "--delete spares the volume and what opens it" {
        touch plain/file
        mkdir -p out/dir
        VOL=out/dir/vol PASSWORD=out/password
        cp password "$PASSWORD"
        make_volume --config out/key.conf
        touch out/{extra,.xoofs.reverse.conf}
        offline import --config out/key.conf plain
        offline export --config out/key.conf --delete out
        equal "$(ls -A out)" $'.xoofs.reverse.conf\ndir\nfile\nkey.conf\nkey.conf.bak\npassword'
        equal "$(offline ls --config out/key.conf)" file
}

@test "on exFAT, coarse times are no change, and another spelling is not removed" {
        echo text | tee plain/Photo >plain/other
        fill_volume
        volume=$VOL
        use_store exfat-fuse
        target=$VOL VOL=$volume
        offline export --update "$target"
        mv plain/Photo plain/photo
        offline import --update --delete plain
        run -0 offline export --update --delete --dry-run "$target"
        equal "$output" 'xoofs: would copy 0 files; 2 were up to date; would remove 0 entries'
        offline export --update --delete "$target"
        cmp plain/photo "$target/photo"
}

@test "--dry-run names what would be done, and does none of it" {
        mkdir plain/gone
        touch plain/{same,changed,gone/file}
        fill_volume
        offline export out
        rm -r plain/gone
        mkdir plain/new
        touch plain/changed plain/new/$'a\nb'
        volume_state >before
        run -0 --separate-stderr offline import --update --delete --dry-run plain
        equal "$(sort <<<"$output")" \
                $'copy new/\ncopy new/a\\x0ab\nremove gone/\nremove gone/file\nreplace changed'
        contains "$(offline import --dry-run plain missing/dir)" 'copy same'
        contains "$(offline export --dry-run --delete missing)" 'copy gone/file'
        volume_state | diff before -
        [[ ! -e missing ]]
}

@test "a target that is made gets the top folder's mode and times, and one that exists keeps its mode" {
        touch plain/file
        chmod 751 plain
        touch -d @1000000000 plain
        make_volume
        offline import --update --delete plain a/b/
        offline export --update --delete out a/b
        equal "$(stat -c '%a %Y' out)" '751 1000000000'
        chmod 700 out
        offline export --update --overwrite out a/b
        equal "$(stat -c %a out)" 700
}

@test "on a terminal, export asks before it takes a directory of the volume for the target" {
        mkdir plain/Photos
        touch plain/diary
        fill_volume
        asking() {
                run_program converse "${@:2}" -- "$XOOFS" export --password-file "$PASSWORD" vol "$1"
        }
        run -1 asking Photos '[y/N]' n
        contains "$output" 'xoofs export vol Photos Photos'
        [[ ! -e Photos ]]
        asking Photos '[y/N]' y
        rm Photos/diary
        rmdir Photos/Photos
        asking Photos
        asking other
        rm -r Photos
        offline export Photos </dev/null 2>/dev/null
        [[ -e Photos/diary ]]
}

@test "ls -R lists the tree as ls does" {
        mkdir -p plain/{b/{empty,deep/er},a}
        touch plain/{.hidden,b/file,b/deep/er/file}
        ln -s b plain/link
        fill_volume
        equal "$(offline ls -R)" "$(cd plain && ls -AR)"
        equal "$(offline ls -R b)" "$(cd plain && ls -AR b)"
        contains "$(offline ls -lR)" 'link -> b'
}

@test "--delete keeps the copies of a directory that lists as empty and has lost its id file" {
        use_quirky_store
        mkdir plain/dir
        echo text >plain/dir/file
        make_volume
        mirror
        rm "$VOL"/*/xoofs.dir
        set_quirks empty-subfolders
        fails_with 'lists as empty' offline export --update --delete out
        cmp plain/dir/file out/dir/file
}

@test "--delete keeps the copy of a conflict copy that the disk cannot look up" {
        echo text >plain/file
        fill_volume
        file=$(backing file)
        cp "$file" "$file (conflicted copy)"
        offline export out
        ONLY_ON="${file##*/} (conflicted copy)" run -1 injecting statx:error=EIO export --update --delete out
        cmp plain/file 'out/file (conflicted copy)'
}

@test "--delete does not mind a share that still lists a draft" {
        make_volume
        echo text >plain/file
        offline import plain
        volume=$VOL
        use_quirky_store lingering-names
        VOL=$volume offline export --delete "$DISK/out"
        cmp plain/file "$DISK/out/file"
}
