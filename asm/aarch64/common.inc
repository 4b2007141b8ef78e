/* What every AArch64 kernel shares: framing, weaving, and short forms of NEON instructions.
 *
 * No kernel puts a secret on the stack, and none touches x18, which the platform may reserve. */

/* No executable stack. Entry points are valid branch targets (BTI), and nothing here keeps the
 * rest of the program from signing its return addresses (PAC). */
        .section .note.GNU-stack, "", %progbits
        .section .note.gnu.property, "a"
        .balign 8
        .word   4, 16, 5                /* name size, data size, NT_GNU_PROPERTY_TYPE_0 */
        .asciz  "GNU"
        .word   0xc0000000, 4, 3, 0     /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */
        .text

/* ---- Framing ---- */

.macro subroutine name
        .type   \name, %function
        .balign 16
\name:
.endm

.macro function name
        .globl  \name
        .hidden \name
        subroutine \name
        hint    #34                     /* bti c */
.endm

.macro end_function name
        ret
        .size   \name, . - \name
.endm

/* A frame holds the callee-saved registers, and from LOCALS on six words for the kernel. */
#define LOCALS 160
#define FRAME (LOCALS + 48)

.macro move_callee_saved op
        \op     x29, x30, [sp]
        \op     d8, d9, [sp, #96]
        \op     x19, x20, [sp, #16]
        \op     d10, d11, [sp, #112]
        \op     x21, x22, [sp, #32]
        \op     d12, d13, [sp, #128]
        \op     x23, x24, [sp, #48]
        \op     d14, d15, [sp, #144]
        \op     x25, x26, [sp, #64]
        \op     x27, x28, [sp, #80]
.endm

.macro open_frame
        sub     sp, sp, #FRAME
        move_callee_saved stp
.endm

.macro close_frame
        move_callee_saved ldp
        add     sp, sp, #FRAME
.endm

/* ---- Weaving ----
 *
 * A Cortex-A53 issues in order, and can issue a core instruction beside each NEON one. So that
 * each computation can still be written on its own, the assembler does the interleaving. Between
 * weave and end_weave there are two strands: V marks a NEON instruction and S a scalar one. The
 * nth instruction of either goes to subsection n, and subsections are joined in order.
 *
 * The strands must not branch or depend on each other. GNU as cannot carry unwind information
 * across subsections, so the kernels have none. */
        .set    .Lend, 1
        .set    .Lgap, 1

.macro weave
        .set    .Lnext_V, .Lend
        .set    .Lnext_S, .Lend
.endm

.macro issue next, instruction:vararg
        .subsection \next
        \instruction
        .if     \next >= .Lend
        .set    .Lend, \next + 1
        .endif
        .set    \next, \next + .Lgap
.endm

.macro V instruction:vararg
        issue   .Lnext_V, \instruction
.endm

.macro S instruction:vararg
        issue   .Lnext_S, \instruction
.endm

.macro end_weave
        .subsection .Lend
.endm

/* Runs "step x, arguments" for the columns x = 0 to 3, interleaved within one strand, so that
 * three instructions lie between each one and the next that needs its result. */
.macro each_column strand, step, arguments:vararg
        .set    .Lfirst, .Lnext_\strand
        .set    .Lgap, 4
        .irp    column, 0, 1, 2, 3
        .set    .Lnext_\strand, .Lfirst + \column
        .ifb    \arguments
        \step   \column
        .else
        \step   \column, \arguments
        .endif
        .endr
        .set    .Lnext_\strand, .Lnext_\strand - 3
        .set    .Lgap, 1
.endm

/* ---- Rows of four registers, named ROW0 to ROW3 ---- */

.macro name_row row, r0, r1, r2, r3
        \row\()0 .req \r0
        \row\()1 .req \r1
        \row\()2 .req \r2
        \row\()3 .req \r3
.endm

.macro forget_row row
        .unreq  \row\()0
        .unreq  \row\()1
        .unreq  \row\()2
        .unreq  \row\()3
.endm

/* row[x] = old row[x - places], by renaming alone. */
.macro shift_row row, places
        .rept   \places
        name_row old, \row\()0, \row\()1, \row\()2, \row\()3
        forget_row \row
        name_row \row, old3, old0, old1, old2
        forget_row old
        .endr
.endm

/* ---- NEON on four 32-bit words ---- */

.macro veor to, a, b
        eor     \to\().16b, \a\().16b, \b\().16b
.endm

.macro vand to, a, b
        and     \to\().16b, \a\().16b, \b\().16b
.endm

.macro vbic to, a, b
        bic     \to\().16b, \a\().16b, \b\().16b
.endm

.macro vadd to, a, b
        add     \to\().4s, \a\().4s, \b\().4s
.endm

.macro vshuffle to, from, indices
        tbl     \to\().16b, {\from\().16b}, \indices\().16b
.endm

.macro vrol16 to, from
        rev32   \to\().8h, \from\().8h
.endm

/* Two instructions of the V strand. The registers must differ. */
.macro weave_rol to, from, bits
        .if     \bits == 1
        V       vadd \to, \from, \from  /* a Cortex-A72 has two adders but one shifter */
        .else
        V       shl \to\().4s, \from\().4s, #\bits
        .endif
        V       sri \to\().4s, \from\().4s, #(32 - \bits)
.endm

/* Transposes 4 x 4 words in the V strand, using the row `spare`. */
.macro weave_transpose r0, r1, r2, r3, spare
        V       trn1 \spare\()0.4s, \r0\().4s, \r1\().4s
        V       trn1 \spare\()2.4s, \r2\().4s, \r3\().4s
        V       trn2 \spare\()1.4s, \r0\().4s, \r1\().4s
        V       trn2 \spare\()3.4s, \r2\().4s, \r3\().4s
        V       trn1 \r0\().2d, \spare\()0.2d, \spare\()2.2d
        V       trn2 \r2\().2d, \spare\()0.2d, \spare\()2.2d
        V       trn1 \r1\().2d, \spare\()1.2d, \spare\()3.2d
        V       trn2 \r3\().2d, \spare\()1.2d, \spare\()3.2d
.endm

/* Indices for vshuffle that rotate every word left by 8 bits. */
#define ROL8_INDICES 3, 0, 1, 2, 7, 4, 5, 6, 11, 8, 9, 10, 15, 12, 13, 14
