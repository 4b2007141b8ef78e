xoofs(1)

# NAME

xoofs - keep files encrypted in an ordinary folder, and mount them

# SYNOPSIS

*xoofs create* [_option_...] _volume_ [_mountpoint_]++
*xoofs mount* [*-f*] [*-o* _option_,...] _volume_ _mountpoint_++
*xoofs unmount* [*--force*] _mountpoint_ | *--all*++
*xoofs status* [_volume_ | _mountpoint_]++
*xoofs* _command_ [_option_...] _argument_...++
*xoofs* [_command_] *--help*++
*xoofs --version*

# DESCRIPTION

A _volume_ is a folder that holds one encrypted entry for each of your files,
directories and links. *xoofs mount* shows the plaintext on a mount point through
FUSE. Every other command works on the folder directly and needs no FUSE.
To begin, run *xoofs create* _volume_ _mountpoint_; _guide.md_ in the package's
documentation goes on from there.

Each sector of a file is enciphered as one wide block, under Xoofff-WBC or
Adiantum. Both are fast without AES instructions.

Contents, names, link targets and extended attributes are secret. The shape of
the tree, sizes, times, owners and modes are not. xoofs has not been audited.

Data goes to standard output and messages to standard error. Long work shows its
progress only on a terminal. A long option can be abbreviated, and an abbreviation
keeps its meaning in later versions.

# COMMANDS

## Volumes

*xoofs create* [_option_...] _volume_ [_mountpoint_]
	Makes a volume with the recommended settings, which may change between
	releases: now *adiantum*, integrity, and the longest names that the folder's
	filesystem accepts. Sectors have 512 bytes on an SD card, eMMC, a USB disk or a
	filesystem with small blocks, and otherwise 4096. The folder gets mode 0700. With
	a _mountpoint_, it makes that too if it is missing, and mounts. If the two
	passwords differ it asks again, up to three times. It takes *--no-integrity* and
	all options of *init*.

*xoofs init* [_option_...] _volume_
	Makes a volume with defaults that never change, for scripts. The folder must be new
	or empty, but for files such as _lost+found_, _.DS_Store_ and _.stfolder_. *--password-file* and
	*--new-password-file* mean the same here, and so do the other such pairs. Says which cipher is
	fastest on this machine, if one clearly is. On a terminal, shows the recovery key. Warns if
	the filesystem's blocks are smaller than a sector.

	*--cipher* _name_
		*xoofff-wbc* (the default), *adiantum* or *adiantum-20*.

	*--sector-size* _n_
		4096 (the default) or 512. Choose 512 for SD cards and other disks
		that promise to write only 512 bytes atomically.

	*--integrity*
		A changed or damaged sector then reads as an I/O error instead of
		random bytes. It takes 32 bytes of each sector.

	*--name-max* _n_
		The longest name in the volume's folder, 48 to 255. The default is
		what its filesystem accepts. Plaintext names can always have 255
		bytes.

	*--reverse*
		_volume_ is a plain folder, and stays one. See *REVERSE MODE*.

*xoofs mount* [*-f*] [*-o* _option_,...] _volume_ _mountpoint_
	Mounts the volume on an empty directory outside it, and returns when the
	mount is usable. A volume on a read-only filesystem is mounted read-only.
	The daemon logs to syslog. SIGTERM, SIGINT and SIGHUP make it flush and
	unmount.

	*-f*, *--foreground*
		Stay in the foreground and log to standard error.

	*-o*, *--options* _option_,...
		See *MOUNT OPTIONS*.

*xoofs unmount* [*--force*] _mountpoint_ | *--all*
	Also spelled *umount*. Unmounts, and returns when the daemon has written everything to the disk
	and gone. If the mount is busy, names the processes that use it. Clears the
	stale mount of a daemon that has died. *umount*(8) and *fusermount3 -u* work
	too, but do not wait for the daemon.

	Exits 1 and says why if the daemon's last sync fails, if *--force* cannot store
	what programs have written, or if the daemon dies before it reports. A daemon of version 0.1.0, or one in another network namespace, is
	waited for but cannot report: a failure is then only in its log.

	*--force*
		Locks a mount that is in use. The daemon writes back all that programs have
		written, makes the kernel forget what it has cached, wipes the keys and
		ends. Those programs then get "Transport endpoint is not connected", or
		SIGBUS from a mapped file. It also ends a daemon that *umount -l* has
		detached from _mountpoint_. A daemon that cannot report cannot be forced;
		SIGTERM does the same to it.

	*--all*
		Every mount of this user, or for root of every user, the newest first. It
		goes on after a failure and exits with the first one's status.

*xoofs status* [*--json*] [_volume_ | _mountpoint_]
	Shows the mounts of this mount namespace, or those of the one volume or mount
	point. It needs no secret. Exits with 1 if what was named is not mounted, or
	only stale. For an online migration that is stuck, it says what holds it up.

	The JSON is a list of objects with *volume*, *mountpoint*, *state*, *pid*,
	*options*, *open_files*, *conflicts*, *errors* and, during a migration,
	*migration* as in *info*. The state is *mounted*; *detached*, if the daemon
	still serves programs after *umount -l*; or *stale*, if it has
	died. *options* are joined by commas, without those that give the secret.
	*conflicts* counts conflicts with other writers, and *errors* reads and writes
	that failed on damage or on the disk, both since mounting. The numbers are null
	where the daemon cannot be asked, as for another user's mount. In a path, a
	byte that is not UTF-8 becomes U+FFFD.

*xoofs info* [*--json*] _volume_
	Shows the settings, the key slots and how far a migration has come. It needs
	no secret, so what it shows is not authenticated.

	The JSON object has *format*, *cipher*, *sector_size*, *integrity*,
	*name_max* and *slots*, as in _xoofs.conf_ but without salts and keys. During a
	migration, *migration* has the target's settings, *new_key*, *running*,
	*online*, *cancelled* and, once known, *bytes_done*, *bytes_total*,
	*entries_done*, *entries_total*, *bytes_per_second* and *seconds_left*.
	*previous* lists the settings of keys kept for entries left behind.

*xoofs migrate* [_option_...] _volume_
	Re-encrypts a volume in place. It takes the four settings of
	*init*; those not given stay as they are. It can be interrupted at any
	point, even by a power cut, and *xoofs migrate* _volume_ then finishes it.
	Until then its keys cannot be changed, and without *--online* it mounts only
	with *-o ro*. It does not begin on a filesystem that cannot sync a file.

	A damaged entry is named and stays under the old keys, where it reads as well as
	before. The old keys are then kept for *check --repair*, and the exit code is 4.
	The same holds if fewer entries are found at the end than at the start.

	*--no-integrity*
		The opposite of *--integrity*.

	*--new-key*
		Also replaces the master key, and with it the recovery key. Only the
		slot that opened the volume survives, under a new secret if one is
		given. After a recovery key a new secret is needed.

	*--yes*
		Change the master key and drop the other slots without asking.

	*--dry-run*
		Show the size of the work and the space and time that it needs, and
		change nothing. The disk is timed with a temporary file of up to 16 MiB.

	*--online*
		The volume's mount does the work, while it is in use. The command
		waits for the end, and Ctrl-C stops only the waiting. On a volume that
		is not mounted it only begins, or takes over a stopped migration, and
		the next writable mount carries on. That needs no free space, and so
		is the way out of a full disk. A *shared* or read-only mount is
		refused. Change times move.

	*--no-wait*
		With *--online* or *--cancel*, return once the mount has begun.

	*--rate* _size_
		With *--online*, convert at most so many bytes a second, from *1K* to
		*1024G*. It can be given again while the migration runs. What programs
		append to a file while it is converted does not count.

	*--cancel*
		Go back to the old settings, keys and slots, with every file written
		meanwhile. It stops a running migration, and waits for any other
		command that is using the volume. A cancel can be interrupted and resumed
		as a migration can. While entries of an offline migration are missing, it
		works only without *--online*.

*xoofs check* [_option_...] _volume_ [_path_]
	Reads the whole volume, or what lies at _path_, and prints a line for each
	finding, with its plaintext path and offset. The line starts with *note*,
	*fixable*, *damaged*, *failed* or *repaired*. Exits with 4 if a problem remains,
	and with 1 if something could not be read. Without integrity it cannot detect
	changed bytes inside a file.

	*--repair*
		Restore _xoofs.dir_ files and the configuration's copies. Give lasting names to
		conflict copies, misplaced entries and entries whose names are lost,
		merge directories of one name, and salvage what a migration left
		behind or what arrived after it. It never deletes content, can be
		interrupted, and works beside a mount.

	*--adopt-slot* _label_
		With *--repair*, take over a key slot that only a conflict copy of the
		configuration has. If the label is in use, the slot gets a number.

	*--drop-old-keys*
		With *--repair*, also drop the keys that are kept because a migration may
		have missed entries. Any of those that are still missing become unreadable.
		Keys that an entry in the folder needs are kept all the same.

	*--old-recovery-key-file* _file_
		Also take entries under this key, which *migrate --new-key* has
		replaced. Whoever has it could have forged them.

	*--names-only*
		Read no content and no attributes.

	*--quiet*
		Print nothing unless the exit code is not 0.

*xoofs path* [*--decrypt*] [*--null*] _volume_ _path_...
	Prints the backing path of each plaintext _path_, relative to the volume. The
	last component need not exist. For the plain folder of a reverse volume, it prints
	paths in the view, and no component need exist.

	*--decrypt*
		Go the other way. A _path_ may start with the volume's folder, and may
		end in a _.name_ file or in a sync tool's temporary name for an entry.
		Put *--* before it, as a backing name may start with a hyphen.

	*--null*
		End each path with a NUL and not with a newline.

## Keys

A volume has one master key. Each of up to 32 _slots_ holds it under a password,
a key file, both together or a FIDO2 token, and has a label. The first is *default*.

*xoofs passwd* _volume_
	Gives a new secret to the slot that the old secret opens. The slot keeps
	its Argon2id memory and passes unless a *--kdf-* option is given. After a recovery key, adds a
	slot *recovered* instead, and after a token it adds one too, unless the new secret
	is a token. It warns if the old secret opens another slot too. A slot that needed
	a password and a key file goes on needing both only if both are given anew.

*xoofs key list* _volume_
	Prints the slots. It needs no secret; given one, it points out the slot that
	this opens. A slot of an unknown type, made by a newer xoofs, is listed and
	kept but opens nothing here. In *info --json* it has only *label*, *type* and
	*supported*, which is false.

*xoofs key add* [*--label* _label_] _volume_
	Adds a slot. A label is 1 to 64 ASCII letters, digits, spaces and *.\_@-*.
	The default is *password*, *key-file*, *two-factor* or *fido2*, numbered if that
	is taken.

*xoofs key remove --label* _label_ _volume_
	Removes a slot, but never the last that this version can open. Any secret of
	the volume allows it.

*xoofs key recovery* _volume_
	Prints the recovery key, which is the master key as text. It cannot be
	revoked, except by *migrate --new-key*.

*xoofs recover* _volume_
	Rebuilds a lost, damaged, outdated or foreign configuration from the recovery
	key alone, with one new slot. The key is asked for, or comes from
	*--recovery-key-file*. What was there is renamed _xoofs.conf.old_. If the
	configuration is intact, only adds the slot. It cannot rebuild one that was
	lost in the middle of *migrate --new-key*.

A change that is killed leaves either the old secret or the new in force. A
finished one does not reach old copies of _xoofs.conf_, which still open the data
with the old secret. Only *migrate --new-key* ends that.

## Files without a mount

A _path_ starts at the volume's root, which is also the default. All but *import*
write nothing to the volume, and work beside a mount or on a half-migrated volume.

*xoofs ls* [*-l*] [*-R*] _volume_ [_path_]
	Lists a directory, dot files included. *-l* or *--long* adds modes, owners, sizes,
	times and link targets. *-R* or *--recursive* lists the directories below it too,
	each under its path.

*xoofs cat* _volume_ _path_
	Prints a file, up to any damage. It follows symlinks that stay inside the
	volume.

*xoofs export* [_option_...] _volume_ _folder_ [_path_]
	Copies the contents of the directory _path_, or the one file, into _folder_. It
	names a damaged entry, leaves it out, goes on, and exits with 4. On a terminal it
	asks first if there is no _path_, and _folder_ does not exist but is the name of a
	directory in the volume.

*xoofs import* [_option_...] _volume_ _folder_ [_path_]
	Copies the contents of _folder_, or the one file, into the directory _path_.

Both merge directories. A target that is missing is made, and gets the mode and times
of the source's top directory; one that exists keeps its mode. They keep times,
modes, links, special files, holes, attributes and ACLs, and owners where
permitted. Any other entry that exists is named and left alone; with *--overwrite*
it is replaced in one step. They follow no symlink in the target.

Each copy is called _.partial-XXXXXXX_ until it is whole and on the disk. What a crash
leaves under such names can be deleted.

*--update*
	Copy only what is missing, or differs in size or modification time, and so resume
	a copy that was interrupted. A newer file in the target is named and kept, which
	is no failure, unless *--overwrite* is given too. A copy that is up to date still
	gets a changed mode or, from root, a changed owner.

*--delete*
	After copying, remove from the target what the source lacks. What is excluded
	stays, and so do the volume's folder, its configuration and the file that its
	secret came from. Nothing is removed if the source is empty, or has an entry that
	cannot be read or shown; that is a failure. The source must be a directory.

*--exclude* _pattern_, *--exclude-from* _file_
	Leave entries out. See *EXCLUSIONS*.

*--dry-run*
	Change nothing, and print a line for each entry that would be changed: *copy*,
	*replace* or *remove*, and its path.

## Ciphers

*xoofs bench* [*--json*] [*--cipher* _name_] [*--all*]
	Measures the volume ciphers beside OpenSSL's, and says which is fastest.
	*--cipher* measures one, and *--all* every algorithm of *xoocrypto*(3). The
	JSON is a list of objects with *cipher*, *backend*, *sector_size*, *batch*
	(sectors per call), *direction* and *mb_per_s* (10^6 bytes a second).

*xoofs selftest* [_vector-file_...]
	Checks the ciphers against built-in test vectors, or those in the files, on
	every _back end_ (the code for one instruction set) that this CPU can run.

# REVERSE MODE

*xoofs init --reverse* _folder_ writes a configuration, _.xoofs.reverse.conf_, into a plain
folder. *xoofs mount -o reverse* _folder_ _mountpoint_ then shows that folder as a
read-only volume, the _view_. A copy of the view is an ordinary volume. The view is the
same at each mount, so a backup tool sends only what has changed.

*info*, *path*, *passwd* and the *key* commands work on the plain folder, and a mounted view
follows a change of keys. The other commands work on the view or a copy of it. The default of *--name-max*
is 255.

The view leaves out its own mount point, which may lie in the folder, and mounts that
are made from it. It shows the configuration only as _xoofs.conf_. It follows no
symlink. An entry that cannot be read gives its error, and so does a symlink with a
target of over 3,039 bytes. Attributes that a volume cannot hold are left out, which is
logged. Each entry's access time is shown as its modification time.

# EXCLUSIONS

Patterns are those of *gitignore*(5), and start from the top of what is copied or shown.
Of all that match an entry, the last counts. Nothing below an excluded directory can be
brought back. No _.gitignore_ is read unless it is named.

```
*.log           at any depth
/build/         at the top only, and only a directory
photos/**/raw   with any directories in between
!keep.log       not excluded after all
```

A file has one pattern a line and up to 1 MiB. A byte-order mark, CRLF, blank lines,
spaces at the end of a line and lines that start with *#* are passed over.

# A CONFIGURATION OUTSIDE THE FOLDER

*--config* _file_
	Every command that takes a volume uses _file_ and _file.bak_ in place of
	_xoofs.conf_ and its copy, or of _.xoofs.reverse.conf_. The folder, or a view of
	it, then holds nothing to guess a password against, and opens only with the file
	or after *xoofs recover*. To move an existing configuration, move both files.

# SECRETS

A secret is asked for on the terminal unless one of these options gives it. It is
never taken from an argument or the environment. Without a terminal the command
fails at once. A _file_ of *-* is standard input, which can carry the old password
on one line and the new one on the next.

*--password-file* _file_
	The password is the first line, without a byte-order mark and without LF or
	CRLF. Spaces count, Unicode normal form does not, and it may not be empty.

*--password-command* _command_
	The same for what a shell command prints. It must exit with 0.

*--key-file* _file_
	The secret is every byte of the file, up to 8 MiB.

*--key-command* _command_
	The same for what a shell command prints, a final newline included. It must
	exit with 0. This is how *clevis*(1) and *systemd-creds*(1) bring in a TPM2 or a
	key server.

*--fido2*[=_device_]
	Uses a FIDO2 token that has the hmac-secret extension. Without a _device_, the
	one that fits a slot is found among those plugged in. It needs a touch and, if it
	had a PIN when the slot was made, that PIN. A password option beside this one gives
	the PIN; the last try before the token is blocked must be typed. A volume that
	has only token slots does not need the option.

*--recovery-key-file* _file_
	The file holds the recovery key. Case, spaces, hyphens, O for 0 and I or L
	for 1 do not matter. The recovery key can also be typed at the password
	prompt.

A password option and a key option together open a slot that needs both, and no
other. To type the password, give *--password-file -*.

Commands that make a slot (*create*, *init*, *passwd*, *key add*, *recover* and
*migrate --new-key*) also take:

*--new-password-file* _file_, *--new-password-command* _command_
	The new password.

*--new-key-file* _file_, *--new-key-command* _command_
	The new key. With a new password too, the slot needs both.

*--new-fido2*[=_device_]
	A token, which takes three touches. Of several, it is the one that has no slot
	yet. xoofs 0.1.0 cannot read a volume while it has such a slot.

*--kdf-memory* _mib_
	Memory for Argon2id, 1 to 4096 MiB. The default is 256 MiB or a quarter of
	RAM, whichever is less. Every machine that opens the slot needs that much.

*--kdf-passes* _n_
	Passes of Argon2id, 1 to 1000. The default is as many as take about a
	second, and at least 3.

# MOUNT OPTIONS

*ro*
	Read-only. Nothing in the volume's folder is written. A writer may work beside
	such a mount, so it trusts its caches for one second only.

*allow_other*
	Let other users in, as far as modes and ACLs allow. An ordinary user needs
	*user_allow_other* in _/etc/fuse.conf_ for this.

*allow_root*
	Let root in, and nobody else. It needs *user_allow_other* too, and makes path
	lookups a little slower.

*uid*=_user_, *gid*=_group_
	Show every entry with this owner or group, given by number or name, and judge
	access by that. What is stored does not change, and *chown* to anyone else fails.
	For another user than the one who mounts, add *allow_other*.

*nonempty*
	Mount on a directory that holds files, and hide them meanwhile.

*fsname*=_name_
	What *df* and *findmnt* show in place of the volume's path. Not for fstab, since
	*mount -a* knows a mount by that path.

*quiet*
	Print no notice about a read-only disk or unlocked memory. Errors, prompts and
	warnings of damage remain.

*suid*, *dev*
	Honour set-id bits and device files. Only root can ask for these, and
	whoever can write to the volume's folder could use them to become root.

*trusted*
	In fstab and with *mount -t*, *suid* and *dev* have no effect without this.
	With it both are on, unless *nosuid* or *nodev* is given.

*noexec*
	Run no programs from the mount.

*shared*
	For a folder that several mounts write to; a sync folder needs no option.
	Nothing is cached, so small reads and writes are much slower, and a file that
	is open for appending cannot be mapped with *MAP_SHARED*.
	Several *shared* mounts may write at once, and those on one machine can append
	to the same file. Otherwise two writers of one file can overwrite each other's
	data, and file locks hold only within one mount.

*idle*=_time_
	Unmount after this long without use, but never while a file is open or a
	working directory is inside. Examples are *90s*, *10m*, *1h30m* and *1d*; a bare
	number is seconds. Opening a file or listing a directory counts as use; *df*,
	and a *stat* that the kernel answers from its cache, do not.

*log_paths*
	Name damaged files in the log by their plaintext paths. The log is not
	encrypted.

*password_file*=_file_, *key_file*=_file_
	As *--password-file* and *--key-file*. A comma in the path needs a backslash.

*password_command*=_command_, *key_command*=_command_
	As *--password-command* and *--key-command*. Write a space as *\\040* in fstab,
	and put a command that has a comma in double quotes.

*fido2*[=_device_]
	As *--fido2*.

*ask*
	Ask for the password through *systemd-ask-password*(1), which works at boot, up to
	three times. Beside *fido2* it asks for the PIN, once.

*config*=_file_
	As *--config*.

*reverse*
	Show a plain folder as a read-only volume. See *REVERSE MODE*.

*exclude*=_pattern_, *exclude_from*=_file_
	With *reverse*: leave entries out. Both can be repeated. See *EXCLUSIONS*. A comma
	or a backslash needs a backslash before it.

*one_file_system*
	With *reverse*: show mount points and btrfs subvolumes as empty directories.

Of the generic options, *rw*, *nosuid*, *nodev*, *exec*, *sync*, *async*, *dirsync*,
*noatime*, *relatime* and SELinux's *context* options take effect. *strictatime*,
*lazytime* and their like, and those meant for *mount*(8) or systemd, are ignored.
*remount*, *mand* and *nosymfollow* are refused.

# MOUNT(8), SYSTEMD AND THE DESKTOP

_unlocking.md_ in the package's documentation has the recipes.

_mount.fuse.xoofs_
	Lets *mount*(8) and *fstab*(5) mount the type *fuse.xoofs*, with the options
	above. It honours *-s*, which skips unknown mount options, *-N* and *-f*.

_xoofs@NAME.service_
	A user unit that mounts at login. It reads *VOLUME*, *MOUNTPOINT* and *OPTIONS*
	from _~/.config/xoofs/NAME.env_.

_xoofs-lock-at-suspend@USER.service_, _xoofs-lock-at-logout.service_
	A system unit and a user unit that run *xoofs unmount --all --force*. Neither is
	enabled by default.

_xoofs-sirikali_
	The script through which *sirikali*(1) creates and mounts volumes.

# SEVERAL COMMANDS AT ONCE

A volume has one writable mount or one *import* at a time, unless all are *shared*
mounts. One *check --repair* may work beside a mount. Reading commands, read-only mounts
and key changes work beside a writer. The locks hold only among processes on one machine.

A migration begins only if nothing else uses the volume, apart from the writable mount
that *--online* hands it to. Once it runs, *info*, *key list*, *ls*, *cat*, *export*, *path* and
read-only mounts work beside it.

While the daemon of an unmounted volume does its last sync, a command that finds the
volume busy waits for up to ten minutes.

# ENVIRONMENT

*XOOFS_BACKEND*
	Caps the ciphers' back end: *portable*, *ssse3*, *avx2*, *avx512*, *armv6* or
	*neon*. One that the CPU lacks is an error.

*XOOFS_NO_AES*
	If 1, the CPU's AES instructions are not used.

# EXIT STATUS

*0*
	Done.

*1*
	Failed.

*2*
	The command line is wrong.

*3*
	The secret is wrong, empty or mistyped.

*4*
	Damage was found. That includes a configuration that was altered, belongs to
	another volume, or is from before a migration, and a migration that has left
	entries behind or missed some.

*5*
	The volume or the mount is busy.

# SEE ALSO

*xoofs*(5), *xoocrypto*(3), *fusermount3*(1), *mount*(8), *fstab*(5)

The package's documentation, usually in _/usr/share/doc/xoofs_, starts with _guide.md_.
