/*
 * A session is a stretch in which variables are watched: while modules are initialized, and while
 * they are torn down. Outside one, no thread is translated but those that are ending.
 *
 * The command says what to watch, from its model of each module. If that is nothing, as in most C
 * programs, no session begins.
 */
#ifndef ONSET_AGENT_SESSION_H
#define ONSET_AGENT_SESSION_H

#include "recording.h"

/* False under `trace`, and on a system that cannot translate. */
bool session_is_possible(void);
bool session_is_open(void);

/* Changes whenever a session ends, or a thread is known to have gone native in one. */
uint32_t session_interruptions(void);
void session_note_interruption(void);

#endif
