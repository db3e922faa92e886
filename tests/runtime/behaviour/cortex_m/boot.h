/* Exceptions and interrupts. */
#ifndef BOOT_H
#define BOOT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Defined by the scheduler, in an image that has one. */
void on_pend_sv(void);
void on_tick(void);

/* Runs `handler` in an interrupt, at once. */
void interrupt(void (*handler)(void));

#ifdef __cplusplus
}
#endif

#endif
