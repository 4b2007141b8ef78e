/* Poly1305 in base 2^64. Adiantum gives it only a few blocks per sector, too few for NEON. */
#include "common.inc"

#define SUM_SIZE 20

key     .req x0
sum     .req x1
item    .req x2
stride  .req x3
blocks  .req x4
count   .req x5
r_low   .req x6
r_high  .req x7
r_wrap  .req x8         /* r_high * 5 / 4: clamping makes 2^128 * r_high wrap around as this */
h_low   .req x9
h_high  .req x10
h_top   .req x11        /* at most 7 between blocks */
low     .req x12        /* the product */
high    .req x13
top     .req x14
part_low  .req x15
part_high .req x16
in      .req x17
end     .req x0         /* once the key is read */

/* (upper, lower) += a * b */
.macro multiply_add lower, upper, a, b
        mul     part_low, \a, \b
        umulh   part_high, \a, \b
        adds    \lower, \lower, part_low
        adc     \upper, \upper, part_high
.endm

/* h += block + 2^128 */
.macro add_block
        ldp     part_low, part_high, [in], #16
        add     h_top, h_top, #1
        adds    h_low, h_low, part_low
        adcs    h_high, h_high, part_high
        adc     h_top, h_top, xzr
.endm

/* Each half of r is below 2^60 and h_top is at most 9, so top stays below 12 * 2^60. */
.macro multiply_by_r
        mul     low, h_low, r_low
        umulh   high, h_low, r_low
        mul     top, h_top, r_low
        mul     h_top, h_top, r_wrap
        multiply_add low, high, h_high, r_wrap
        multiply_add high, top, h_low, r_high
        multiply_add high, top, h_high, r_low
        adds    high, high, h_top
        adc     top, top, xzr
.endm

/* h = the product, with its bits from 2^130 up folded back in as multiples of 5 */
.macro reduce
        and     part_low, top, #~3
        and     h_top, top, #3
        add     part_low, part_low, top, lsr #2
        adds    h_low, low, part_low
        adcs    h_high, high, xzr
        adc     h_top, h_top, xzr
.endm

function poly1305_neon
        ldp     r_low, r_high, [key]
        add     r_wrap, r_high, r_high, lsr #2
.Litem:
        ldp     h_low, h_high, [sum]
        ldr     w11, [sum, #16]
        mov     in, item
        add     end, item, blocks, lsl #4
.Lblock:
        add_block
        multiply_by_r
        reduce
        cmp     in, end
        b.ne    .Lblock

        str     w11, [sum, #16]
        stp     h_low, h_high, [sum]
        add     sum, sum, #SUM_SIZE
        add     item, item, stride
        subs    count, count, #1
        b.ne    .Litem
end_function poly1305_neon
