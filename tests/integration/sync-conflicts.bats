#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2153 # Each side expands its script; sync.bash sets the capitals.
# What sync tools leave in a volume's folder shows in a mount and offline, with no repair.

load helpers
load offline
load sync

# both_sides SCRIPT: runs it here with $1 set to "ours", and elsewhere with "theirs", and merges.
both_sides() {
        elsewhere "set theirs; $1"
        (cd "$MNT" && bash -ec "$1" - ours)
        merge
        remount_volume
}

# read_offline PATH...: the words in these files, on one line.
read_offline() {
        for path; do offline cat "$path"; done | xargs
}

@test "any tool's marker shows before the extension, on files, directories and long names" {
        fresh_mount
        mkdir "$MNT/dir" expected
        echo text | tee "$MNT"/{report.txt,.profile,"$LONG.txt",dir/file} >/dev/null
        cp -r "$MNT"/. expected
        long=$(stored "$LONG.txt")
        for marker in "$MARKER" " (Ann's conflicted copy 2026-01-01)" -LAPTOP ' 2' '~'; do
                for name in report.txt .profile dir; do
                        cp -a "$(stored $name)" "$(stored $name)$marker"
                done
                cp -a "$long" "${long%.long}$marker.long"
                cp -a "$long" "$long$marker-"
                cp -a "${long%.long}.name" "${long%.long}$marker.name"
                echo text | tee expected/{"report$marker.txt",".profile$marker","$LONG$marker"{,-}.txt}
                cp -r expected/dir "expected/dir$marker"
        done
        same_tree expected "$MNT"
        offline export exported
        same_tree expected exported
        contains "$(offline ls)" "report$MARKER.txt"
        equal "$(offline cat "dir$MARKER/file")" text
        equal "$(conflicts_counted)" 25
        run -4 offline check
}

@test "a marker in front of a name, or around it, shows before the extension too" {
        fresh_mount
        mkdir "$MNT/dir" expected
        echo text | tee "$MNT"/{report.txt,"$LONG.txt",dir/file} >/dev/null
        cp -r "$MNT"/. expected
        for marker in 'Copy of |' 'conflict-7-|' 'Copy of | 2' 'a|b' '#|#'; do
                front=${marker%|*} back=${marker#*|}
                for name in report.txt "$LONG.txt" dir; do
                        entry=$(offline path "$name")
                        hash=${entry%.long} stem=${name%.txt}
                        cp -a "$VOL/$entry" "$VOL/$front$hash$back${entry#"$hash"}"
                        cp -r "expected/$name" "expected/$stem (${front% })$back${name#"$stem"}"
                done
        done
        same_tree expected "$MNT"
        equal "$(conflicts_counted)" 15
        equal "$(offline path --decrypt -- "Copy of $(offline path report.txt)" "Copy of $(offline path gone)")" \
                $'report (Copy of).txt\ngone'

        # The copies have their name from the side file of the one that is deleted.
        rm {"$MNT",expected}/"$LONG.txt"
        for root in "$MNT" expected; do mv "$root/report (a)b.txt" "$root/report.txt"; done
        unmount_volume
        offline export exported
        same_tree expected exported
        offline check --repair
        offline check
        equal "$(read_offline 'dir (conflict copy 5)/file' "$LONG (conflict copy 5).txt")" 'text text'
}

@test "copies of side files with a marker in front give their names, and are then removed" {
        fresh_mount
        echo text >"$MNT/$LONG"
        unmount_volume
        long=$(offline path "$LONG")
        mv "$VOL/${long%.long}.name" "$VOL/conflict-${long%.long}.name"
        cp -a "$VOL/$long" "$VOL/Copy of $long"
        cp -a "$VOL/xoofs.dir" "$VOL/Copy of xoofs.dir"
        equal "$(read_offline "$LONG" "$LONG (Copy of)")" 'text text'
        offline check --repair
        run -0 --separate-stderr offline check
        [[ -z $output ]]
        equal "$(read_offline "$LONG" "$LONG (conflict copy)")" 'text text'
}

@test "an unfinished download is no conflict copy, and a repair leaves it alone" {
        fresh_mount
        echo text >"$MNT/file"
        entry=$(offline path file)
        for name in ".syncthing.$entry.tmp" "~syncthing~$entry.tmp" ".$entry.Ab12Cd" "._$entry"; do
                cp -a "$VOL/$entry" "$VOL/$name"
        done
        equal "$(ls -A "$MNT")" file
        before=$(volume_state)
        offline check --repair
        equal "$(volume_state)" "$before"
}

@test "a name that its marker would make too long is cut before the marker" {
        fresh_mount
        name=$(repeat é 125).txt
        echo text >"$MNT/$name"
        cp -a "$(stored "$name")" "$(stored "$name")$MARKER"
        equal "$(cat "$MNT"/*"$MARKER.txt")" text
        [[ -e $MNT/$(repeat é 106)$MARKER.txt ]]
}

@test "a conflict copy is found by name without a listing, and resolved by renaming or deleting" {
        fresh_mount
        both_sides "for name in kept dropped moved $LONG; do echo \$1 >\$name; done"
        equal "$(<"$MNT/kept$MARKER")" ours
        equal "$(conflicts_counted)" 4
        mv "$MNT/kept$MARKER" "$MNT/kept"
        rm "$MNT/dropped$MARKER" "$MNT/$LONG"
        mv "$MNT/moved$MARKER" "$MNT/second"
        equal "$(conflicts_counted)" 1

        # The long copy has its name from the side file of the one that was deleted.
        remount_volume
        echo edited >saved && cp saved "$MNT/saved" && mv "$MNT/saved" "$MNT/$LONG$MARKER"
        mv "$MNT/$LONG$MARKER" "$MNT/$LONG"
        equal "$(cd "$MNT" && cat kept dropped moved second "$LONG" | xargs)" 'ours theirs theirs ours edited'
        offline check
}

@test "directories that two machines made under one name read as one, and a repair merges them" {
        fresh_mount
        both_sides "mkdir -p Scans/2026; cd Scans; echo \$1 | tee \$1 both.txt 2026/\$1 2026/$LONG\$1"
        equal "$(ls "$MNT/Scans")" "$(printf '%s\n' 2026 '2026 (conflict copy)' 'both (conflict copy).txt' both.txt ours theirs)"
        equal "$(cat "$MNT"/Scans/2026*/{ours,theirs} | xargs)" 'ours theirs'

        run -4 offline check
        run -0 offline check --repair
        contains "$output" 'merged it into the directory of that name'
        offline check
        equal "$(ls "$MNT/Scans")" "$(printf '%s\n' 2026 'both (conflict copy).txt' both.txt ours theirs)"
        equal "$(cat "$MNT"/Scans/2026/* | xargs)" 'ours theirs ours theirs'
}

@test "a merge keeps a long name that only a spare side file records" {
        fresh_mount
        both_sides "mkdir -p Scans/2026; echo \$1 >Scans/2026/$LONG\$1"
        unmount_volume
        for file in "$VOL"/*/*/*.name; do mv "$file" "${file%.name}$MARKER.name"; done
        offline check --repair
        equal "$(read_offline "Scans/2026/$LONG"{ours,theirs})" 'ours theirs'
}

@test "saving by removing and making a name never overwrites the other side's file of that name" {
        fresh_mount
        both_sides 'mkdir dir; echo $1 >dir/notes'
        other=$(<"$MNT/dir/notes (conflict copy)")
        mv "$MNT/dir/notes" "$MNT/dir/notes~"
        ls "$MNT/dir"
        echo saved >"$MNT/dir/notes"
        remount_volume
        equal "$(<"$MNT/dir/notes (conflict copy)")" "$other"
        rm -r "$MNT/dir"
}

@test "saving in that way spares the other file also in a directory that nobody has listed" {
        fresh_mount
        both_sides 'mkdir removed renamed && echo $1 | tee {removed,renamed}/file >/dev/null'
        rm "$MNT/removed/file"
        mv "$MNT/renamed/file" "$MNT"
        echo new | tee "$MNT"/{removed,renamed}/file >/dev/null
        for dir in removed renamed; do
                grep -qx 'ours\|theirs' "$MNT/$dir/file (conflict copy)"
        done
}

@test "saving one conflict copy in that way spares the next" {
        fresh_mount
        mkdir "$MNT"/{one,two,three}
        for dir in one two three; do echo $dir >"$MNT/$dir/notes.txt"; done
        mv "$(stored two/notes.txt)" "$(stored three/notes.txt)" "$(stored one)"
        remount_volume
        other=$(<"$MNT/one/notes (conflict copy 2).txt")
        rm "$MNT/one/notes (conflict copy).txt"
        ls "$MNT/one"
        echo saved >"$MNT/one/notes (conflict copy).txt"
        equal "$(all_lines "$MNT/one")" "$(printf '%s\n' one saved "$other" | sort)"
        equal "$(<"$MNT/one/notes (conflict copy 2).txt")" "$other"
}

@test "names that agree with each other are believed against the id file, by a migration too" {
        mkdir -p plain/{one,two}
        echo text >plain/one/file
        fill_volume
        cp -f "$(backing two)/xoofs.dir" "$(backing one)"
        equal "$(offline cat one/file)" text
        run -4 offline check
        contains "$output" "is another directory's"
        offline migrate --cipher adiantum
        offline export out
        same_tree plain out
        offline check
}

# Leaves one of each kind of entry that shows under an alias, and what the mount shows in ./before.
make_every_alias() {
        fresh_mount
        echo text | tee "$MNT"/{"front$LONG","lost$LONG"} >/dev/null
        both_sides "mkdir -p dir/sub; echo \$1 | tee file $LONG dir/{both,$LONG,\$1,sub/\$1}"
        long=$(offline path "front$LONG") lost=$(stored "lost$LONG")
        cp -a "$VOL/$long" "$VOL/Copy of $long"
        cp -a "$(stored dir)" "$(stored dir)$MARKER"
        rm -f "${lost%.long}.name"
        remount_volume
        cp -r "$MNT" before
}

# The mount shows ./before. A repair then moves all of it to the present keys.
aliases_outlast_migration() {
        remount_volume
        diff -r before "$MNT"
        unmount_volume
        offline check --repair
        equal "$(jq .previous "$VOL/xoofs.conf")" null
        offline export out
        same_output before out all_lines
}

all_lines() {
        find "$1" -type f -exec cat {} + | sort
}

@test "a migration names the conflicts before and after, and they show as they did" {
        make_every_alias
        unmount_volume
        run -4 offline migrate --new-key --yes --cipher adiantum --name-max 100 "${CHEAP_KDF[@]}"
        contains "$output" 'will stay under the old keys'
        contains "$output" '/file: it is a conflict copy, so it stays under the old keys and is still exposed'
        mount_volume
        aliases_outlast_migration
}

@test "conflicts show as they did during an online migration, after its cancel and after its end" {
        make_every_alias
        offline migrate --online --no-wait --rate 1K --cipher adiantum
        diff -r before "$MNT"
        run offline migrate --cancel
        diff -r before "$MNT"
        run -4 offline migrate --online --new-key --yes "${CHEAP_KDF[@]}"
        diff -r before "$MNT"
        aliases_outlast_migration
}

# Migrates, and stays mounted. A conflict copy, "kept$MARKER", keeps the previous keys in use.
migrate_beside_conflict() {
        echo text >"$MNT/kept"
        cp -a "$(stored kept)" "$(stored kept)$MARKER"
        unmount_volume
        run -4 offline migrate --cipher adiantum
        mount_volume
}

@test "what arrives under the previous keys, behind a newer entry, outlasts a save of that name" {
        fresh_mount
        echo ours | tee "$MNT"/{removed,renamed,replaced} >/dev/null
        elsewhere 'for name in removed renamed replaced; do echo late-$name >$name; done'
        migrate_beside_conflict
        rsync -a --exclude 'xoofs.*' far/ "$VOL"/
        rm "$MNT/removed"
        python3 -c 'import os, sys; os.rename(*sys.argv[1:])' "$MNT"/renamed{,' (left behind)'}
        echo saved | tee "$MNT"/{removed,renamed} >/dev/null
        mv "$MNT/kept$MARKER" "$MNT/replaced"
        unmount_volume
        offline check --repair
        offline export out
        equal "$(all_lines out | grep late | xargs)" 'late-removed late-renamed late-replaced'
        equal "$(read_offline removed renamed replaced)" 'saved saved text'
        equal "$(read_offline {removed,renamed,replaced}' (left behind)' 'renamed (left behind 2)')" \
                'late-removed ours late-replaced late-renamed'
}

@test "emptying an open file under the previous keys spares the one that has taken its place" {
        fresh_mount
        migrate_beside_conflict
        entry=$(stored "kept$MARKER")
        python3 - "$MNT/kept$MARKER" "$entry" <<'END'
import os, shutil, sys
fd = os.open(sys.argv[1], os.O_WRONLY)
os.rename(shutil.copy(sys.argv[2], "delivered"), sys.argv[2])
os.ftruncate(fd, 0)
os.write(fd, b"saved\n")
os.close(fd)
END
        remount_volume
        equal "$(<"$MNT/kept$MARKER")" text
        equal "$(<"$MNT/kept$MARKER (conflict copy)")" saved
}

@test "removing a recovered name spares the file that was saved under the lost name" {
        fresh_mount
        echo text >"$MNT/$LONG"
        rm -f "$VOL"/*.name
        recovered=$(echo "$MNT"/recovered-*)
        cp "$recovered" "$MNT/saved"
        mv "$MNT/saved" "$MNT/$LONG"
        rm -f "$recovered"
        remount_volume
        equal "$(<"$MNT/$LONG")" text
}

@test "a long entry without its side file shows, and what cannot show is logged once and counted" {
        fresh_mount
        echo text | tee "$MNT"/{"$LONG",garbled} >/dev/null
        rm -f "$VOL"/*.name
        mv "$(stored garbled)" "$VOL/$(repeat A 43)"
        remount_volume
        equal "$(cat "$MNT"/recovered-*)" text
        equal "$(find "$MNT" -type f | wc -l)" 1
        equal "$(daemon_log | grep -c 'cannot be shown')" 2
        equal "$(conflicts_counted)" 2
        run -4 offline export out
        equal "$(cat out/recovered-*)" text
}

@test "a file shows though the other side has deleted the long names of all directories above it" {
        fresh_mount
        mkdir -p "$MNT/$LONG/$LONG" "$MNT/$LONG-2"
        echo deep >"$MNT/$LONG/$LONG/$LONG"
        echo marked | tee "$MNT/$LONG-2"/{file,"$LONG"} >/dev/null
        file=$(stored "$LONG-2/file")
        unmount_volume
        mv "$file" "$file$MARKER"
        find "$VOL" -type f \( -name '*.name' -o -path "$VOL/*/xoofs.dir" \) -delete
        mount_volume
        equal "$(all_lines "$MNT" | xargs)" 'deep marked marked'
        offline check --repair
        offline check
}

@test "a file that is dropped into the folder is called not encrypted, and a tool's files are not" {
        make_volume
        mkdir "$VOL"/{Documents,.stfolder}
        echo private | tee "$VOL"/{tax.pdf,.env,Documents/letter,.DS_Store,.stfolder/id} \
                "$VOL/.syncthing.$(repeat A 43).tmp" "$VOL/xoofs$MARKER.conf"
        mount_volume
        run -0 offline check
        for said in "$output" "$(daemon_log)"; do
                equal "$(grep 'not encrypted' <<<"$said" | grep -oE 'tax.pdf|\.env|Documents|DS_|stf|syncthing|conf' |
                        sort | xargs)" '.env Documents tax.pdf'
        done
}

@test "known litter goes with its directory, and anything else keeps it" {
        fresh_mount
        mkdir "$MNT/dir"
        dir=$(stored dir) hash=$(repeat A 43)
        touch "$dir"/{.DS_Store,desktop.ini,Thumbs.db,"xoofs$MARKER.dir",.syncthing.xoofs.dir.tmp} \
                "$dir"/{"$hash$MARKER.name",".$hash.name.Ab12Cd"}
        for stray in notes.txt ".syncthing.$hash.tmp" "xoofs (copy).dir"; do
                random_file "$dir/$stray" 600
                fails_with 'not empty' rmdir "$MNT/dir"
                rm "$dir/$stray"
                [[ -e $dir/.DS_Store ]]
        done
        rmdir "$MNT/dir"
        [[ ! -e $dir ]]
}

@test "path goes both ways, for entries that exist and for ones that do not" {
        fresh_mount
        mkdir -p "$MNT/dir/$LONG"
        echo text >"$MNT/dir/$LONG/"$'new\nline'
        file=$(backing_path "$MNT/dir/$LONG/"$'new\nline')
        equal "$VOL/$(offline path "/dir/$LONG/"$'new\nline')" "$file"
        equal "$(offline path --decrypt --null -- "$file" "${file%/*}/xoofs.dir" | tr '\0' '|')" \
                "dir/$LONG/"$'new\nline'"|dir/$LONG|"
        equal "$(offline path / dir/.. | xargs)" '. .'

        later=$(offline path dir/later/)
        equal "$(offline path --decrypt -- "$later" "${later%/*}/.syncthing.${later#*/}.tmp" | xargs)" \
                'dir/later dir/later'
        echo text >"$MNT/dir/later"
        cp -a "$VOL/$later" "$VOL/$later$MARKER"
        equal "$(offline path --decrypt -- "$later$MARKER")" "dir/later$MARKER"
        equal "$(offline path "dir/later$MARKER")" "$later$MARKER"

        run -1 --separate-stderr offline path nowhere/file dir/later
        equal "$output" "$later"
        fails_with 'not a backing path of this volume' offline path --decrypt -- notes.txt
}

@test "a check can be of one path, of names only, or quiet" {
        mkdir -p plain/{good,bad}
        echo text | tee plain/{good,bad}/file plain/bad/sound
        fill_volume --integrity
        echo stray >"$VOL/.DS_Store"
        run -0 offline check --quiet
        [[ -z $output ]]

        flip_byte "$(backing bad/file)" 600
        offline check good
        offline check bad/sound
        offline check --names-only
        for path in / bad bad/file; do
                run -4 offline check --quiet "$path"
                contains "$output" 'damaged: /bad/file: '
        done
        run -1 offline check nowhere
}

@test "a long entry without its side file gets its name back once a program uses that name" {
        fresh_mount
        echo text >"$MNT/$LONG"
        rm "$VOL"/*.name
        remount_volume
        contains "$(ls "$MNT")" recovered-
        echo more >>"$MNT/$LONG"
        remount_volume
        equal "$(ls "$MNT")" "$LONG"
        equal "$(xargs <"$MNT/$LONG")" 'text more'
}
