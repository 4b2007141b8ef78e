/* Calls a function with known values in the registers that it must keep. */
#include "asm/aarch64/common.inc"

/* x18-x29 and d8-d15, at x9 */
.macro move_kept op
        \op     x18, x19, [x9]
        \op     x20, x21, [x9, #16]
        \op     x22, x23, [x9, #32]
        \op     x24, x25, [x9, #48]
        \op     x26, x27, [x9, #64]
        \op     x28, x29, [x9, #80]
        \op     d8, d9, [x9, #96]
        \op     d10, d11, [x9, #112]
        \op     d12, d13, [x9, #128]
        \op     d14, d15, [x9, #144]
.endm

/* x0 function, x1 its six arguments, x2 the registers' values, which are replaced by those that
 * the function leaves. The frame holds x2, so a function that moves sp ends in a crash. */
function checked_call
        open_frame
        stp     x2, x18, [sp, #LOCALS]
        mov     x9, x2
        move_kept ldp
        mov     x16, x0
        ldp     x4, x5, [x1, #32]
        ldp     x2, x3, [x1, #16]
        ldp     x0, x1, [x1]
        blr     x16
        ldr     x9, [sp, #LOCALS]
        move_kept stp
        ldr     x18, [sp, #(LOCALS + 8)]
        close_frame
end_function checked_call

function spoil_x18_and_d15
        mvn     x18, x18
        mvn     v15.8b, v15.8b
end_function spoil_x18_and_d15
