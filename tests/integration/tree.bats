#!/usr/bin/env bats
# Names, directories, links, special files and attributes.

load helpers

# name_of_length LENGTH [CHARACTER]
name_of_length() {
        printf "%$1s" | tr ' ' "${2:-n}"
}

backing_entries() {
        find "$VOL" -mindepth 1 -printf '%P\n' | sort
}

@test "names of every length up to 255 bytes work, and leave nothing behind" {
        fresh_mount
        backing_entries >before
        syscalls '
                for length in range(1, 256):
                        Path("n" * length).write_text(str(length))
                fails("ENAMETOOLONG", create, "n" * 256)'
        remount_volume
        syscalls '
                equal(sorted(os.listdir()), ["n" * length for length in range(1, 256)])
                for name in os.listdir():
                        equal(Path(name).read_text(), str(len(name)))
                        os.unlink(name)'
        backing_entries | diff before -
}

@test "names that differ in case or Unicode form are different files and keep their bytes" {
        fresh_mount
        names='[b"a", b"A", b"caf\xc3\xa9", b"cafe\xcc\x81", b"\xff\xfe", b"new\nline", b" ", b"..."]'
        syscalls "for name in $names: os.write(create(name), name)"
        remount_volume
        syscalls "
                equal(sorted(os.listdir(b'.')), sorted($names))
                for name in $names:
                        equal(open(name, 'rb').read(), name)"
}

@test "the format's own names are ordinary names inside the mount" {
        fresh_mount
        mkdir model
        for name in xoofs.conf xoofs.conf.bak xoofs.dir x.name x.long; do
                echo "$name" | tee "model/$name" >"$MNT/$name"
        done
        remount_volume
        same_tree model "$MNT"
}

@test "files and directories move between directories, and between short and long names" {
        fresh_mount
        mkdir model
        long=$(name_of_length 250) other=$(name_of_length 250 o)
        for root in model "$MNT"; do
                mkdir -p "$root"/{a/inner,b}
                echo one >"$root/a/inner/file"
                echo two >"$root/b/$other"
                mv "$root/a/inner/file" "$root/a/inner/$long"
                mv "$root/a/inner" "$root/b/$long"
                ln "$root/b/$long/$long" "$root/a/$long"
                mv "$root/a/$long" "$root/b/$other"
                mv "$root/b" "$root/a/b"
        done
        same_tree model "$MNT"
        remount_volume
        same_tree model "$MNT"
        equal "$(find "$VOL" -name '*.name' | wc -l)" 3
}

@test "renaming a name onto another link of the same file keeps both" {
        fresh_mount
        syscalls '
                create("a" * 250)
                os.link("a" * 250, "b" * 250)
                os.rename("a" * 250, "b" * 250)'
        remount_volume
        syscalls 'equal(sorted(os.listdir()), ["a" * 250, "b" * 250])'
}

@test "RENAME_NOREPLACE refuses a name that is taken" {
        fresh_mount
        syscalls '
                Path("a").write_text("a")
                Path("b" * 250).write_text("b")
                fails("EEXIST", renameat2, "a", "b" * 250, RENAME_NOREPLACE)
                renameat2("a", "c", RENAME_NOREPLACE)'
        remount_volume
        equal "$(cat "$MNT"/*)" ba
}

@test "RENAME_EXCHANGE swaps a file and a directory across directories" {
        fresh_mount
        long=$(name_of_length 250)
        mkdir -p "$MNT/a" "$MNT/b/$long"
        echo file >"$MNT/a/short"
        echo inside >"$MNT/b/$long/child"
        syscalls "
                renameat2('a/short', 'b/$long', RENAME_EXCHANGE)
                fails('ENOENT', renameat2, 'a/short', 'a/missing', RENAME_EXCHANGE)"
        for _ in cached remounted; do
                equal "$(cat "$MNT/a/short/child" "$MNT/b/$long")" $'inside\nfile'
                equal "$(ls "$MNT/b")" "$long"
                remount_volume
        done
}

@test "a directory replaces an empty directory, and never a full one" {
        fresh_mount
        mkdir "$MNT"/{source,empty,full}
        touch "$MNT/source/child" "$MNT/full/kept"
        syscalls '
                fails("ENOTEMPTY", os.rename, "source", "full")
                fails("ENOTEMPTY", os.rmdir, "full")
                os.rename("source", "empty")'
        remount_volume
        equal "$(cd "$MNT" && echo */*)" 'empty/child full/kept'
}

@test "a working directory follows a rename, and survives its removal" {
        fresh_mount
        syscalls '
                os.makedirs("a/b")
                os.chdir("a/b")
                os.rename("../../a", "../../moved")
                Path("file").write_text("here")
                equal(Path("../../moved/b/file").read_text(), "here")
                os.unlink("file")
                os.rmdir("../b")
                equal(os.listdir(), [])
                equal(os.stat(".").st_nlink, 0)
                fails("ENOENT", create, "file")'
}

@test "a tree deeper than PATH_MAX can be made, walked and removed" {
        fresh_mount
        syscalls '
                for _ in range(1500):
                        os.mkdir("deep")
                        os.chdir("deep")
                create("bottom")'
        remount_volume
        equal "$(find "$MNT" -name bottom -printf %d)" 1501
        rm -r "$MNT/deep"
}

@test "a listing shows each entry once while entries are being removed" {
        fresh_mount
        syscalls '
                names = {f"{n:0{n % 250 + 1}}" for n in range(2000)}
                for name in names:
                        os.mknod(name)
                seen = []
                for entry in os.scandir():
                        seen.append(entry.name)
                        os.unlink(entry.name)
                equal(sorted(seen), sorted(names))
                equal(os.listdir(), [])'
}

@test "inode numbers are distinct, match the listing, and survive renames and remounts" {
        fresh_mount
        mkdir "$MNT/folder"
        touch "$MNT/file"
        ln -s file "$MNT/link"
        before=$(stat -c %i "$MNT" "$MNT"/{file,folder,link})
        equal "$(sort -u <<<"$before" | wc -l)" 4
        mv "$MNT/file" "$MNT/folder/moved"
        remount_volume
        equal "$(stat -c %i "$MNT" "$MNT"/{folder/moved,folder,link})" "$before"
        syscalls 'for entry in os.scandir(): equal(entry.inode(), os.lstat(entry.name).st_ino)'
}

@test "a symlink keeps its target and reports the target's length" {
        fresh_mount
        syscalls '
                for length in 1, 2, 3, 100, 3039:
                        os.symlink("/" + "t" * (length - 1), str(length))
                fails("ENAMETOOLONG", os.symlink, "t" * 4095, "too-long")'
        remount_volume
        syscalls '
                equal(len(os.listdir()), 5)
                for name in os.listdir():
                        equal(os.readlink(name), "/" + "t" * (int(name) - 1))
                        equal(os.lstat(name).st_size, int(name))'
}

@test "FIFOs and sockets work" {
        fresh_mount
        mkfifo "$MNT/fifo"
        syscalls 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
        remount_volume
        equal "$(stat -c %F "$MNT"/{fifo,socket})" $'fifo\nsocket'
        echo through >"$MNT/fifo" &
        equal "$(cat "$MNT/fifo")" through
}

@test "extended attributes can be set, replaced, listed and removed" {
        fresh_mount
        syscalls '
                create("file")
                os.mkdir("folder")
                for path in "file", "folder", ".":
                        os.setxattr(path, "user.empty", b"")
                        os.setxattr(path, "user.gone", b"x")
                        os.setxattr(path, "user.data", b"old", os.XATTR_CREATE)
                        os.setxattr(path, "user.data", bytes(range(256)), os.XATTR_REPLACE)
                        fails("EEXIST", os.setxattr, path, "user.data", b"", os.XATTR_CREATE)
                        fails("ENODATA", os.setxattr, path, "user.none", b"", os.XATTR_REPLACE)
                        os.removexattr(path, "user.gone")'
        remount_volume
        syscalls '
                for path in "file", "folder", ".":
                        equal(sorted(os.listxattr(path)), ["user.data", "user.empty"])
                        equal(os.getxattr(path, "user.data"), bytes(range(256)))
                        equal(os.getxattr(path, "user.empty"), b"")
                        fails("ENODATA", os.getxattr, path, "user.gone")
                equal(libc.getxattr(b"file", b"user.data", None, 0), 256)
                equal(libc.listxattr(b"file", None, 0), len("user.data user.empty "))'
}

@test "statfs gives the backing disk's size and the mount's name limit" {
        fresh_mount --name-max 143
        equal "$(stat -f -c '%b %S %l' "$MNT")" "$(stat -f -c '%b %S' "$VOL") 255"
}

@test "a read-only mount refuses every change" {
        fresh_mount
        echo kept >"$MNT/file"
        remount_volume -o ro
        syscalls '
                fails("EROFS", create, "new")
                fails("EROFS", os.open, "file", os.O_WRONLY)
                fails("EROFS", os.unlink, "file")
                fails("EROFS", os.chmod, "file", 0)
                equal(Path("file").read_text(), "kept\n")'
}
