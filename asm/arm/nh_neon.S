/* NH, with its four passes side by side. Pass p adds to each 16-byte unit the key p units further
 * on, so one new vector of key serves a unit and the other three move down by renaming.
 *
 *   q0-q3     the key for the four passes
 *   q8-q11    sum0-sum3, two partial sums of each pass
 *   q12-q15   t0-t3, the unit plus each pass's key
 *
 *   r0        key
 *   r1        the next hash
 *   r2        the next unit
 *   r3        bytes left after this chunk
 *   r12       the next vector of key
 *   lr        bytes left in this chunk */

#include "function.inc"

        use_neon

#define UNIT 16
#define CHUNK 1024

        name_vector sum0, q8, d16, d17
        name_vector sum1, q9, d18, d19
        name_vector sum2, q10, d20, d21
        name_vector sum3, q11, d22, d23
        name_vector t0, q12, d24, d25
        name_vector t1, q13, d26, d27
        name_vector t2, q14, d28, d29
        name_vector t3, q15, d30, d31

.macro hash_unit k0, k1, k2, k3
        vld1.8  {t3}, [r2]!
        vld1.32 {\k3}, [r12:128]!
        vadd.i32 t0, t3, \k0
        vadd.i32 t1, t3, \k1
        vadd.i32 t2, t3, \k2
        vadd.i32 t3, t3, \k3
        vmlal.u32 sum0, t0l, t0h
        vmlal.u32 sum1, t1l, t1h
        vmlal.u32 sum2, t2l, t2h
        vmlal.u32 sum3, t3l, t3h
.endm

.macro hash_unit_if_left count, keys:vararg
        cmp     lr, #\count * UNIT
        blo     4f
        hash_unit \keys
.endm

function nh_item_neon
        push    {lr}
1:      mov     r12, r0
        vld1.32 {d0-d3}, [r12:128]!
        vld1.32 {d4-d5}, [r12:128]!
.irp p, 0, 1, 2, 3
        vmov.i32 sum\p, #0
.endr
        mov     lr, #CHUNK
        cmp     r3, #CHUNK
        movlo   lr, r3
        sub     r3, r3, lr

        subs    lr, lr, #4 * UNIT
        blo     3f
2:      hash_unit q0, q1, q2, q3
        hash_unit q1, q2, q3, q0
        hash_unit q2, q3, q0, q1
        hash_unit q3, q0, q1, q2
        subs    lr, lr, #4 * UNIT
        bhs     2b
3:      add     lr, lr, #4 * UNIT
        hash_unit_if_left 1, q0, q1, q2, q3
        hash_unit_if_left 2, q1, q2, q3, q0
        hash_unit_if_left 3, q2, q3, q0, q1

4:      vadd.i64 d0, sum0l, sum0h
        vadd.i64 d1, sum1l, sum1h
        vadd.i64 d2, sum2l, sum2h
        vadd.i64 d3, sum3l, sum3h
        vst1.8  {d0-d3}, [r1]!
        cmp     r3, #0
        bne     1b
        pop     {pc}
end nh_item_neon
