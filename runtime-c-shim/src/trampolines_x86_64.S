/* The crossings between compiled Java code and Rust. The structures that they use are declared in lib.rs. */

    .intel_syntax noprefix
    .text

.macro function name
    .globl \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Puts the caller's callee-saved registers on the stack, where the collector sees the references among them. */
.macro save_registers
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    push rbx
    push r12
    push r13
    push r14
    push r15
    push 0
.endm

/* The callee, or the unwinder on its behalf, has preserved the registers. */
.macro return_from_saved
    leave
    .cfi_def_cfa rsp, 8
    ret
.endm

/* Fills an ExitFrame, calls jaot_vm_entry, and resumes wherever the frame's registers then say. */
function jaot_enter_vm
    sub rsp, 184
    .cfi_def_cfa_offset 192
    mov [rsp], rdi
    mov [rsp + 8], rsi
    mov [rsp + 16], rdx
    mov [rsp + 24], rcx
    mov [rsp + 32], r8
    mov [rsp + 40], r9
    movq [rsp + 48], xmm0
    movq [rsp + 56], xmm1
    movq [rsp + 64], xmm2
    movq [rsp + 72], xmm3
    movq [rsp + 80], xmm4
    movq [rsp + 88], xmm5
    movq [rsp + 96], xmm6
    movq [rsp + 104], xmm7
    mov [rsp + 112], r10
    mov [rsp + 120], rbx
    mov [rsp + 128], rbp
    mov [rsp + 136], r12
    mov [rsp + 144], r13
    mov [rsp + 152], r14
    mov [rsp + 160], r15
    .cfi_offset rbp, -64
    lea rax, [rsp + 192]
    mov [rsp + 168], rax
    mov rax, [rsp + 184]
    mov [rsp + 176], rax
    /* Rust would spill these where they are scanned conservatively, and keep dead objects alive. */
    xor ebx, ebx
    xor ebp, ebp
    xor r12d, r12d
    xor r13d, r13d
    xor r14d, r14d
    xor r15d, r15d
    mov rdi, rsp
    call jaot_vm_entry@PLT
    movq xmm0, rax
    mov rbx, [rsp + 120]
    mov rbp, [rsp + 128]
    mov r12, [rsp + 136]
    mov r13, [rsp + 144]
    mov r14, [rsp + 152]
    mov r15, [rsp + 160]
    mov r11, [rsp + 176]
    mov rsp, [rsp + 168]
    push r11
    .cfi_def_cfa_offset 8
    ret
end_function jaot_enter_vm

/* (entry, register arguments, stack arguments, their count, code) -> rax and xmm0 */
function jaot_call
    save_registers
    mov r10, rdi
    mov rax, r8
    mov r11, rsi
    test cl, 1
    jz 2f
    push 0
    jmp 2f
1:  dec rcx
    push [rdx + 8 * rcx]
2:  test rcx, rcx
    jnz 1b
    mov rdi, [r11]
    mov rsi, [r11 + 8]
    mov rdx, [r11 + 16]
    mov rcx, [r11 + 24]
    mov r8, [r11 + 32]
    mov r9, [r11 + 40]
    movq xmm0, [r11 + 48]
    movq xmm1, [r11 + 56]
    movq xmm2, [r11 + 64]
    movq xmm3, [r11 + 72]
    movq xmm4, [r11 + 80]
    movq xmm5, [r11 + 88]
    movq xmm6, [r11 + 96]
    movq xmm7, [r11 + 104]
    call rax
    return_from_saved
end_function jaot_call

/* (data, function): calls function(data, the stack pointer below the saved registers) */
function jaot_with_saved_registers
    save_registers
    mov rax, rsi
    mov rsi, rsp
    call rax
    return_from_saved
end_function jaot_with_saved_registers

/* (where to save this stack's pointer, another stack's saved pointer): returns on the other stack */
function jaot_switch_stack
    push rbp
    push rbx
    push r12
    push r13
    push r14
    push r15
    .cfi_def_cfa_offset 56
    mov [rdi], rsp
    mov rsp, rsi
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbx
    pop rbp
    .cfi_def_cfa_offset 8
    ret
end_function jaot_switch_stack

/* Where the first switch to a stack returns: calls r15(r14). */
function jaot_begin_stack
    .cfi_undefined rip
    mov rdi, r14
    call r15
    ud2
end_function jaot_begin_stack

    .section .note.GNU-stack, "", @progbits
