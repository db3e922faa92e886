/* For ports that no race detector runs on. */
#ifndef ONSET_NO_RACE_DETECTOR_H
#define ONSET_NO_RACE_DETECTOR_H

static inline void onset_port_note_acquire(const void *address)
{
    (void)address;
}

static inline void onset_port_note_release(const void *address)
{
    (void)address;
}

#endif
