/* While the program runs, signals that are meant for it reach it and leave the command alone. */
#ifndef ONSET_LAUNCH_SIGNALS_H
#define ONSET_LAUNCH_SIGNALS_H

#include <stdint.h>
#include <sys/types.h>

/* Blocks them, ahead of the fork. */
void signals_hold(void);

/* In the child: gives back the mask and the dispositions that the command started with. */
void signals_restore(void);

/* In the parent. A change in any child rings `bell`. */
void signals_forward_to(pid_t program, uint32_t *bell);

/* Ends the command as the program ended, by the same signal if it was one. */
_Noreturn void signals_exit_as(int wait_status);

#endif
