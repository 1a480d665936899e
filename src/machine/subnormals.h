/* Keeps subnormal numbers out of timed arithmetic. */
#ifndef MACHINE_SUBNORMALS_H
#define MACHINE_SUBNORMALS_H

#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* Has the calling thread treat subnormals as zero, since one of them can cost a hundred cycles. */
static inline void subnormals_flush(void)
{
#if defined(__SSE__)
    const unsigned flush_to_zero = 0x8000, denormals_are_zero = 0x40;
    _mm_setcsr(_mm_getcsr() | flush_to_zero | denormals_are_zero);
#elif defined(__aarch64__)
    unsigned long control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1ul << 24));
#endif
}

#endif
