xoocrypto(3)

# NAME

xoocrypto - the Xoodoo and Adiantum families of ciphers

# SYNOPSIS

*\#include <xoocrypto.h>*

Compile and link with *pkg-config --cflags --libs xoocrypto*.

# DESCRIPTION

libxoocrypto holds the ciphers of *xoofs*(1) and their relatives. They take
constant time, need no AES instructions, and use the CPU's vector instructions.
The library needs no set-up. Its code has not been audited.

Buffers need no alignment, and an empty one may be NULL. _out_ may be _in_
itself; otherwise an output overlaps no other buffer of the call. _length_ is the
length of _in_: sealing writes the size of a tag more than that, and opening as
much less.

Freeing an object wipes it, and NULL may be freed. Objects lie in ordinary
memory, which may be swapped. Threads may share a *struct xoo_wide*; any other
object serves one thread at a time.

Use a key with only one algorithm. The Xoofff functions take keys of 16 to 47
bytes, except that *xoo_wide_new*() always takes 32.

## Wide-block ciphers

```
struct xoo_wide *xoo_wide_new(const char *cipher,
        const void *key, size_t key_size);
int xoo_wide_encrypt(const struct xoo_wide *wide, void *out,
        const void *in, size_t length, size_t count,
        const void *tweak, size_t tweak_size);
int xoo_wide_decrypt(/* the same */);
void xoo_wide_free(struct xoo_wide *wide);
```

_cipher_ is *xoofff-wbc*, *adiantum*, *adiantum-8*, *adiantum-20*, *hpolyc*,
*hpolyc-8* or *hpolyc-20*. The number is that of ChaCha's rounds, 12 if left out.

These keep the length and do not authenticate. A change anywhere in a sector or
its tweak changes the whole result.

A call takes _count_ adjacent sectors of _length_ bytes each: at least 2 for
Xoofff-WBC and 16 for the others, and at most 1 GiB. A tweak is shorter than 512
MiB. If _count_ is more than 1, the tweak starts with the first sector's number
as 8 little-endian bytes, and each further sector gets the next number. Sixteen
or more sectors in a call are fastest.

## Xoofff

```
struct xoo_xoofff *xoo_xoofff_new(const void *key, size_t key_size);
void xoo_xoofff_absorb(struct xoo_xoofff *xoofff,
        const void *in, size_t length);
void xoo_xoofff_end_string(struct xoo_xoofff *xoofff);
int xoo_xoofff_squeeze(struct xoo_xoofff *xoofff,
        void *out, size_t length);
void xoo_xoofff_free(struct xoo_xoofff *xoofff);
```

A keyed function from a sequence of strings to any amount of output: a MAC, a
key derivation or a stream cipher. Give a string in any pieces, end it, and
then give another or take output in any pieces. More strings may follow output,
which then starts anew and depends on all the strings. Squeezing fails unless
the last string has been ended.

## Xoofff-WBC-AE

```
int xoo_wbc_ae_seal(void *out, const void *in, size_t length,
        const void *ad, size_t ad_size,
        const void *key, size_t key_size);
int xoo_wbc_ae_open(/* the same */);
```

Authenticated encryption that adds 16 bytes and needs no nonce. Equal messages
with equal associated data _ad_ give equal results. Opening allocates _length_
bytes for the time of the call.

## Xoofff-SANE and Xoofff-SANSE

```
struct xoo_session *xoo_sane_new(const void *key, size_t key_size,
        const void *nonce, size_t nonce_size,
        unsigned char start_tag[16]);
struct xoo_session *xoo_sanse_new(const void *key, size_t key_size);
void xoo_session_seal(struct xoo_session *session, void *out,
        const void *in, size_t length,
        const void *ad, size_t ad_size);
int xoo_session_open(/* the same */);
void xoo_session_free(struct xoo_session *session);
```

Authenticated encryption of a series of messages. Each tag also covers the
earlier messages, so they open only in the order in which they were sealed. A
failed opening leaves the session as it was.

SANE adds 16 bytes to a message. A key and nonce must serve only one series of
messages. If both ends seal, each must first have opened all that the other has
sealed: two messages sealed at the same point share a key stream. Where messages
may cross, use a session with its own nonce for each direction. _start_tag_,
unless NULL, gets a tag over the nonce alone.

SANSE adds 32 bytes and needs no nonce. Sessions with equal messages so far give
equal results.

## Xoodyak

```
void xoo_xoodyak_hash(unsigned char hash[32],
        const void *in, size_t length);
void xoo_xoodyak_hash_many(unsigned char *hashes,
        const unsigned char *const *messages,
        const size_t *lengths, size_t count);
void xoo_xoodyak_seal(void *out, const void *in, size_t length,
        const void *ad, size_t ad_size,
        const unsigned char key[16], const unsigned char nonce[16]);
int xoo_xoodyak_open(/* the same */);
```

*xoo_xoodyak_hash_many*() writes _count_ hashes of 32 bytes, one after another.
It hashes one message in each vector lane; their lengths may differ.

Sealing adds 16 bytes. A key and nonce must seal only one message. The nonce is
absorbed as the key's id, as in the final round of NIST's lightweight
cryptography project.

## Cyclist

```
struct xoo_cyclist *xoo_cyclist_new(const void *key, size_t key_size,
        const void *id, size_t id_size,
        const void *counter, size_t counter_size);
void xoo_cyclist_absorb(struct xoo_cyclist *cyclist,
        const void *in, size_t length);
void xoo_cyclist_squeeze(struct xoo_cyclist *cyclist,
        void *out, size_t length);
int xoo_cyclist_encrypt(struct xoo_cyclist *cyclist,
        void *out, const void *in, size_t length);
int xoo_cyclist_decrypt(/* the same */);
int xoo_cyclist_squeeze_key(struct xoo_cyclist *cyclist,
        void *out, size_t length);
int xoo_cyclist_ratchet(struct xoo_cyclist *cyclist);
void xoo_cyclist_free(struct xoo_cyclist *cyclist);
```

Xoodyak's own interface, for building protocols. Every output depends on the
whole sequence of calls, so two calls differ from one on their joined input.

With an empty key, id and counter the object is in hash mode, and can only
absorb and squeeze. Otherwise the key has at least 16 bytes, and the key and id
together at most 43. Decrypting checks nothing: squeeze a tag and compare it in
constant time before using the plaintext. After a ratchet, earlier states cannot
be computed from the present one.

## Back end

```
const char *xoo_backend(void);
```

Names the kernels in use: *portable*, *ssse3*, *avx2*, *avx512*, *armv6* or
*neon*. All give the same results.

# RETURN VALUE

A function that makes an object returns NULL on failure and sets _errno_. One
that returns *int* gives 0 or a negative error number.

*EINVAL*
	An unknown cipher, or a size or use that the algorithm does not allow.
	Nothing was written.

*ENOMEM*
	Out of memory. Nothing was written.

*EBADMSG*
	The message is not genuine, or is shorter than a tag. _out_ is all zeros,
	so opening in place destroys the ciphertext.

# ENVIRONMENT

Both are read at the first call, and ignored in a set-id program.

*XOOFS_BACKEND*
	The back end to use. One that the CPU cannot run gives *portable*.

*XOOFS_NO_AES*
	If 1, the CPU's AES instructions are not used.

# EXAMPLES

A whole program is installed as _share/doc/xoofs/examples/xoocrypto.c_.

# SEE ALSO

*xoofs*(1)
