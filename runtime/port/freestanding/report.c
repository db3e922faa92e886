/* Takes the place of ../../report.c, whose prose alone would cost more flash than the guards. */
#include "report.h"

#include "port/port.h"
#include "ring.h"

void onset_report_ring(struct onset_thread *self, void (*terminate)(void))
{
    (void)terminate;
    onset_board_fail(onset_ring_blocker(self) == self ? "recursive initialization" : "deadlock",
                     self->awaited);
}

void onset_report_forget(void) {}

void onset_report_corrupt(struct onset_claim claim, uint32_t word)
{
    (void)word;
    onset_board_fail("corrupt guard", claim.guard);
}

void onset_report_fatal(const char *message)
{
    onset_board_fail(message, NULL);
}

void onset_report_failed_start(const char *label, int error, const char *meaning)
{
    (void)meaning;
    char message[96];
    char *end = message;
    for (const char *part = "cannot initialize "; *part; part++)
        *end++ = *part;
    while (*label && end < message + sizeof message - 1)
        *end++ = *label++;
    *end = '\0';
    onset_port_set_errno(error);
    onset_board_fail(message, NULL);
}
