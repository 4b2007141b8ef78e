/* libxoocrypto: the Xoodoo and Adiantum families of ciphers. See xoocrypto(3).
 *
 * Throughout:
 *  - A function that returns int gives 0, -EINVAL for a size or use that the algorithm does not
 *    allow, -ENOMEM, or -EBADMSG for a forgery. One that makes an object gives NULL and sets errno.
 *  - Buffers need no alignment, and an empty one may be NULL.
 *  - `out` may be `in` itself. Otherwise an output overlaps no other buffer of the call.
 *  - `length` is that of `in`. Sealing writes a tag's size more, and opening as much less.
 *  - If opening gives -EBADMSG, `out` is all zeros.
 *  - Freeing an object wipes it, and NULL may be freed. Threads may share only a const object.
 */
#ifndef XOOCRYPTO_H
#define XOOCRYPTO_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define XOO_WIDE_KEY_SIZE 32
#define XOO_XOOFFF_MIN_KEY_SIZE 16
#define XOO_XOOFFF_MAX_KEY_SIZE 47
#define XOO_WBC_AE_TAG_SIZE 16
#define XOO_SANE_TAG_SIZE 16
#define XOO_SANSE_TAG_SIZE 32
#define XOO_XOODYAK_HASH_SIZE 32
#define XOO_XOODYAK_KEY_SIZE 16
#define XOO_XOODYAK_NONCE_SIZE 16
#define XOO_XOODYAK_TAG_SIZE 16

/* The name of the kernels that the library has chosen for this CPU. */
const char *xoo_backend(void);

/* ---- Wide-block ciphers: they keep the length, and do not authenticate ---- */

struct xoo_wide;

/* cipher is "xoofff-wbc", or "adiantum" or "hpolyc" with an optional "-8" or "-20". */
struct xoo_wide *xoo_wide_new(const char *cipher, const void *key, size_t key_size);
void xoo_wide_free(struct xoo_wide *wide);

/* Takes `count` adjacent sectors of `length` bytes each: at least 2 for Xoofff-WBC, otherwise 16.
 * If count > 1, the tweak starts with the first sector's number as 8 little-endian bytes, and each
 * further sector gets the next number. */
int xoo_wide_encrypt(const struct xoo_wide *wide, void *out, const void *in, size_t length,
                     size_t count, const void *tweak, size_t tweak_size);
int xoo_wide_decrypt(const struct xoo_wide *wide, void *out, const void *in, size_t length,
                     size_t count, const void *tweak, size_t tweak_size);

/* ---- Xoofff: a keyed function from a sequence of strings to any amount of output ---- */

struct xoo_xoofff;

struct xoo_xoofff *xoo_xoofff_new(const void *key, size_t key_size);
void xoo_xoofff_free(struct xoo_xoofff *xoofff);

/* Adds bytes to the current string, or starts a new one. */
void xoo_xoofff_absorb(struct xoo_xoofff *xoofff, const void *in, size_t length);

/* Ends the current string. If none was started, adds an empty one. */
void xoo_xoofff_end_string(struct xoo_xoofff *xoofff);

/* Gives the next bytes of output for the strings so far. Each new string starts the output anew.
 * Fails unless there is a string and the last has been ended. */
int xoo_xoofff_squeeze(struct xoo_xoofff *xoofff, void *out, size_t length);

/* ---- Xoofff-WBC-AE: authenticated encryption without a nonce ---- */

int xoo_wbc_ae_seal(void *out, const void *in, size_t length, const void *ad, size_t ad_size,
                    const void *key, size_t key_size);
int xoo_wbc_ae_open(void *out, const void *in, size_t length, const void *ad, size_t ad_size,
                    const void *key, size_t key_size);

/* ---- Xoofff-SANE and Xoofff-SANSE: each tag also covers the session's earlier messages ---- */

struct xoo_session;

/* A key and nonce must serve only one series of messages: if both ends seal, they take turns.
 * start_tag may be NULL. */
struct xoo_session *xoo_sane_new(const void *key, size_t key_size, const void *nonce,
                                 size_t nonce_size, unsigned char start_tag[XOO_SANE_TAG_SIZE]);
struct xoo_session *xoo_sanse_new(const void *key, size_t key_size);
void xoo_session_free(struct xoo_session *session);

void xoo_session_seal(struct xoo_session *session, void *out, const void *in, size_t length,
                      const void *ad, size_t ad_size);

/* A failure leaves the session as it was. */
int xoo_session_open(struct xoo_session *session, void *out, const void *in, size_t length,
                     const void *ad, size_t ad_size);

/* ---- Xoodyak's hash and AEAD ---- */

void xoo_xoodyak_hash(unsigned char hash[XOO_XOODYAK_HASH_SIZE], const void *in, size_t length);

/* Writes `count` hashes one after another. The messages may differ in length. */
void xoo_xoodyak_hash_many(unsigned char *hashes, const unsigned char *const *messages,
                           const size_t *lengths, size_t count);

/* A key and nonce must seal only one message. */
void xoo_xoodyak_seal(void *out, const void *in, size_t length, const void *ad, size_t ad_size,
                      const unsigned char key[XOO_XOODYAK_KEY_SIZE],
                      const unsigned char nonce[XOO_XOODYAK_NONCE_SIZE]);
int xoo_xoodyak_open(void *out, const void *in, size_t length, const void *ad, size_t ad_size,
                     const unsigned char key[XOO_XOODYAK_KEY_SIZE],
                     const unsigned char nonce[XOO_XOODYAK_NONCE_SIZE]);

/* ---- Xoodyak's Cyclist interface. Two calls are not the same as one on their joined input ---- */

struct xoo_cyclist;

/* With all three empty, the object is in hash mode. Otherwise the key has at least 16 bytes, and
 * the key and id together at most 43. */
struct xoo_cyclist *xoo_cyclist_new(const void *key, size_t key_size, const void *id,
                                    size_t id_size, const void *counter, size_t counter_size);
void xoo_cyclist_free(struct xoo_cyclist *cyclist);

void xoo_cyclist_absorb(struct xoo_cyclist *cyclist, const void *in, size_t length);
void xoo_cyclist_squeeze(struct xoo_cyclist *cyclist, void *out, size_t length);

/* These fail in hash mode. Decrypting checks nothing: squeeze a tag and compare it. */
int xoo_cyclist_encrypt(struct xoo_cyclist *cyclist, void *out, const void *in, size_t length);
int xoo_cyclist_decrypt(struct xoo_cyclist *cyclist, void *out, const void *in, size_t length);
int xoo_cyclist_squeeze_key(struct xoo_cyclist *cyclist, void *out, size_t length);
int xoo_cyclist_ratchet(struct xoo_cyclist *cyclist);

#ifdef __cplusplus
}
#endif

#endif
