/* While the program runs, signals that are meant for it reach it and leave the command alone. */
#ifndef ONSET_RUN_LAUNCH_SIGNALS_H
#define ONSET_RUN_LAUNCH_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Blocks them, ahead of the fork. */
void signals_hold(void);

/* In the child: gives back the mask and the dispositions that the command started with. */
void signals_restore(void);

/* In the parent. A change in any child rings `bell`. */
void signals_forward_to(pid_t program, uint32_t *bell);

/* Once the program has ended, Ctrl-C no longer ends the command, so that pressing it twice does not
 * lose the report. Other signals do again after a moment. */
void signals_protect_report(void);

/* Whether there has been a Ctrl-C or the like, whatever the program made of it. */
bool signals_asked_to_stop(void);

/* Ends the command as the program ended, by the same signal if it was one. */
_Noreturn void signals_exit_as(int wait_status);

#endif
