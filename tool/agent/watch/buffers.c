#include "buffers.h"

#include "accesses.h"

#include <sys/socket.h>
#include <sys/uio.h>

/*
 * A letter for each argument, up to the last that matters. A capital is filled, and the rest read:
 *
 *   -  no pointer, or one that the C library has used itself
 *   p  a path or a structure
 *   b  a buffer, with its size in the next argument
 *   v  an array of iovec, with its length in the next argument
 *   m  a msghdr
 */
static const struct signature {
    short number;
    char letters[SYSTEM_CALL_ARGUMENTS];
} signatures[] = {
    {SYS_read, "-B"},
    {SYS_write, "-b"},
    {SYS_pread64, "-B"},
    {SYS_pwrite64, "-b"},
    {SYS_readv, "-V"},
    {SYS_writev, "-v"},
    {SYS_preadv, "-V"},
    {SYS_pwritev, "-v"},
    {SYS_preadv2, "-V"},
    {SYS_pwritev2, "-v"},
    {SYS_recvfrom, "-B"},
    {SYS_sendto, "-b--b"},
    {SYS_recvmsg, "-M"},
    {SYS_sendmsg, "-m"},
    {SYS_getrandom, "B"},
    {SYS_getcwd, "B"},
    {SYS_getdents64, "-B"},
    {SYS_readlinkat, "-pB"},
    {SYS_mq_timedsend, "-b"},
    {SYS_mq_timedreceive, "-B"},
    {SYS_openat, "-p"},
    {SYS_faccessat, "-p"},
    {SYS_faccessat2, "-p"},
    {SYS_newfstatat, "-pP"},
    {SYS_statx, "-p--P"},
    {SYS_fstat, "-P"},
    {SYS_chdir, "p"},
    {SYS_mkdirat, "-p"},
    {SYS_unlinkat, "-p"},
    {SYS_renameat, "-p-p"},
    {SYS_execve, "p"},
    {SYS_connect, "-b"},
    {SYS_bind, "-b"},
    {SYS_pipe2, "P"},
    {SYS_socketpair, "---P"},
    {SYS_uname, "P"},
    {SYS_ppoll, "b"},
    {SYS_nanosleep, "p"},
    {SYS_clock_nanosleep, "--p"},
#ifdef SYS_open /* newer CPUs have only the calls that these led to */
    {SYS_open, "p"},
    {SYS_creat, "p"},
    {SYS_access, "p"},
    {SYS_stat, "pP"},
    {SYS_lstat, "pP"},
    {SYS_readlink, "pB"},
    {SYS_mkdir, "p"},
    {SYS_rmdir, "p"},
    {SYS_unlink, "p"},
    {SYS_rename, "pp"},
    {SYS_pipe, "P"},
    {SYS_poll, "b"},
#endif
};

static void note(struct thread *self, uintptr_t address, bool fills)
{
    accesses_note(self, address, 1, fills ? STAMP_WRITE : STAMP_READ, ACCESS_KERNEL);
}

/* The kernel fills them in order, so `bytes` says how many it has reached. */
static void note_vectors(struct thread *self, uintptr_t vectors, size_t count, bool fills,
                         size_t bytes)
{
    count = readable_size(vectors, (count < UIO_MAXIOV ? count : 0) * sizeof(struct iovec)) /
            sizeof(struct iovec);
    for (const struct iovec *vector = (const void *)vectors; count > 0 && bytes > 0;
         count--, vector++) {
        if (vector->iov_len > 0)
            note(self, (uintptr_t)vector->iov_base, fills);
        bytes -= vector->iov_len < bytes ? vector->iov_len : bytes;
    }
}

static void note_arguments(struct thread *self, const struct system_call *call, bool fills,
                           size_t bytes)
{
    const struct signature *signature = signatures;
    while (signature < signatures + COUNT_OF(signatures) && signature->number != call->number)
        signature++;
    for (size_t index = 0;
         signature < signatures + COUNT_OF(signatures) && signature->letters[index]; index++) {
        uintptr_t pointer = call->arguments[index], size = call->arguments[index + 1];
        char letter = (char)(signature->letters[index] + (fills ? 'a' - 'A' : 0));
        struct msghdr message;
        if (letter == 'p' || (letter == 'b' && size > 0 && bytes > 0))
            note(self, pointer, fills);
        else if (letter == 'v')
            note_vectors(self, pointer, size, fills, bytes);
        else if (letter == 'm' && read_memory(&message, pointer, sizeof message))
            note_vectors(self, (uintptr_t)message.msg_iov, message.msg_iovlen, fills, bytes);
    }
}

void buffers_note_reads(struct thread *self, const struct system_call *call)
{
    note_arguments(self, call, false, SIZE_MAX);
}

void buffers_note_writes(struct thread *self, const struct system_call *call, long result)
{
    if (!is_error(result))
        note_arguments(self, call, true, (size_t)result);
}
