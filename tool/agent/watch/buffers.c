/* Invariant: at least what the kernel may touch is open. Where that is unknown, everything is. */
#include "buffers.h"

#include "accesses.h"

#include <sys/socket.h>
#include <sys/uio.h>

/*
 * A letter for each argument, up to the last that matters:
 *
 *   -  no pointer         p  a structure smaller than a page     s  a path, which is read
 *   r  a buffer that is read, and w one that is filled, with its size in the next argument
 *   R, W  the same for an array of iovec        M, N  the same for a msghdr
 *   a  an array of up to 32 bytes an element, with its count in the next argument
 *   *  it may reach anywhere
 *
 * The others take no more than pointers to small structures, in any argument. Those that sleep are
 * listed all the same, so that a stale register cannot hold a page open for long.
 */
static const char *const signatures[] = {
    [SYS_read] = "-w",
    [SYS_pread64] = "-w",
    [SYS_write] = "-r",
    [SYS_pwrite64] = "-r",
    [SYS_readv] = "-W",
    [SYS_preadv] = "-W",
    [SYS_preadv2] = "-W",
    [SYS_writev] = "-R",
    [SYS_pwritev] = "-R",
    [SYS_pwritev2] = "-R",
    [SYS_recvfrom] = "-w--pp",
    [SYS_sendto] = "-r--p",
    [SYS_recvmsg] = "-N",
    [SYS_sendmsg] = "-M",
    [SYS_getrandom] = "w",
    [SYS_getcwd] = "w",
    [SYS_getdents] = "-w",
    [SYS_getdents64] = "-w",
    [SYS_readlink] = "sw",
    [SYS_readlinkat] = "-sw",
    [SYS_mq_timedsend] = "-r--p",
    [SYS_mq_timedreceive] = "-w-pp",

    [SYS_open] = "s",
    [SYS_creat] = "s",
    [SYS_openat] = "-s",
    [SYS_access] = "s",
    [SYS_faccessat] = "-s",
    [SYS_faccessat2] = "-s",
    [SYS_stat] = "sp",
    [SYS_lstat] = "sp",
    [SYS_newfstatat] = "-sp",
    [SYS_statx] = "-s--p",
    [SYS_chdir] = "s",
    [SYS_mkdir] = "s",
    [SYS_rmdir] = "s",
    [SYS_unlink] = "s",
    [SYS_unlinkat] = "-s",
    [SYS_rename] = "ss",

    [SYS_poll] = "a",
    [SYS_ppoll] = "a-pp",
    [SYS_select] = "-pppp",
    [SYS_pselect6] = "*",
    [SYS_epoll_wait] = "-a",
    [SYS_epoll_pwait] = "-a--p",
    [SYS_epoll_pwait2] = "-a-pp",
    [SYS_accept] = "-pp",
    [SYS_accept4] = "-pp",
    [SYS_connect] = "-p",
    [SYS_flock] = "",
    [SYS_wait4] = "-p-p",
    [SYS_waitid] = "--p-p",
    [SYS_nanosleep] = "pp",
    [SYS_clock_nanosleep] = "--pp",
    [SYS_pause] = "",
    [SYS_rt_sigsuspend] = "p",
    [SYS_rt_sigtimedwait] = "ppp",
    [SYS_rt_sigprocmask] = "-pp",
    [SYS_rt_sigaction] = "-pp",
    [SYS_futex] = "p--pp",
    [SYS_sched_yield] = "",
    [SYS_close] = "",
    [SYS_lseek] = "",
    [SYS_fstat] = "-p",
    [SYS_brk] = "",
    [SYS_mmap] = "",
    [SYS_munmap] = "",
    [SYS_mprotect] = "",
    [SYS_madvise] = "",
    [SYS_getpid] = "",
    [SYS_gettid] = "",
    [SYS_exit] = "",

    [SYS_execve] = "*",
    [SYS_execveat] = "*",
    [SYS_ioctl] = "*",
    [SYS_prctl] = "*",
    [SYS_ptrace] = "*",
    [SYS_sendmmsg] = "*",
    [SYS_recvmmsg] = "*",
    [SYS_vmsplice] = "*",
    [SYS_process_vm_readv] = "*",
    [SYS_process_vm_writev] = "*",
    [SYS_io_submit] = "*",
    [SYS_io_getevents] = "*",
    [SYS_io_uring_enter] = "*",
    [SYS_io_uring_register] = "*",
    [SYS_bpf] = "*",
    [SYS_seccomp] = "*",
    [SYS_keyctl] = "*",
    [SYS_add_key] = "*",
    [SYS_setsockopt] = "*",
    [SYS_getsockopt] = "*",
    [SYS_msgsnd] = "*",
    [SYS_msgrcv] = "*",
    [SYS_semop] = "*",
    [SYS_semctl] = "*",
    [SYS_getgroups] = "*",
    [SYS_setgroups] = "*",
    [SYS_getxattr] = "*",
    [SYS_lgetxattr] = "*",
    [SYS_fgetxattr] = "*",
    [SYS_setxattr] = "*",
    [SYS_lsetxattr] = "*",
    [SYS_fsetxattr] = "*",
    [SYS_listxattr] = "*",
    [SYS_llistxattr] = "*",
    [SYS_flistxattr] = "*",
    [SYS_mincore] = "*",
    [SYS_mlock] = "*",
    [SYS_mlockall] = "*",
    [SYS_move_pages] = "*",
    [SYS_syslog] = "*",
    [SYS_init_module] = "*",
};

struct opening {
    struct buffers *buffers;
    const ucontext_t *context;
};

static void open_range(struct opening *opening, uintptr_t start, size_t size)
{
    struct buffers *buffers = opening->buffers;
    uintptr_t end = size > UINTPTR_MAX - start ? UINTPTR_MAX : start + size;
    if (buffers->count == COUNT_OF(buffers->pins) || size == 0 || !pages_overlap(start, end))
        return;
    bool is_last = buffers->count + 1 == COUNT_OF(buffers->pins);
    buffers->pins[buffers->count++] = is_last ? pages_pin(0, UINTPTR_MAX) : pages_pin(start, end);
}

static void open_input(struct opening *opening, uintptr_t start, size_t size)
{
    accesses_note(opening->context, start, start + size, ACCESS_KERNEL);
    open_range(opening, start, size);
}

static void open_vectors(struct opening *opening, uintptr_t array, size_t count, bool filled)
{
    count = count < UIO_MAXIOV ? count : UIO_MAXIOV;
    open_range(opening, array, count * sizeof(struct iovec));
    struct iovec vector;
    for (size_t index = 0; index < count && read_memory(&vector, array + index * sizeof vector,
                                                        sizeof vector) == sizeof vector;
         index++) {
        uintptr_t start = (uintptr_t)vector.iov_base;
        accesses_note(opening->context, start, start + vector.iov_len,
                      ACCESS_KERNEL | (filled ? ACCESS_WRITE : 0));
        open_range(opening, start, vector.iov_len);
    }
}

static void open_message(struct opening *opening, uintptr_t address, bool filled)
{
    struct msghdr message;
    open_range(opening, address, sizeof message);
    if (read_memory(&message, address, sizeof message) != sizeof message)
        return;
    open_range(opening, (uintptr_t)message.msg_name, message.msg_namelen);
    open_range(opening, (uintptr_t)message.msg_control, message.msg_controllen);
    open_vectors(opening, (uintptr_t)message.msg_iov, message.msg_iovlen, filled);
}

static void open_argument(struct opening *opening, char letter, const uintptr_t *argument)
{
    enum { LARGEST_ELEMENT = 32 };
    if (letter == '*') {
        open_range(opening, 0, SIZE_MAX);
    } else if (letter == 'p' || letter == 's') {
        open_input(opening, *argument, letter == 's');
        open_range(opening, *argument, PAGE);
    } else if (letter == 'r') {
        open_input(opening, *argument, argument[1]);
    } else if (letter == 'w') {
        opening->buffers->output = *argument;
        open_range(opening, *argument, argument[1]);
    } else if (letter == 'a') {
        open_range(opening, *argument, (size_t)(uint32_t)argument[1] * LARGEST_ELEMENT);
    } else if (letter == 'R' || letter == 'W') {
        open_vectors(opening, *argument, argument[1], letter == 'W');
    } else if (letter == 'M' || letter == 'N') {
        open_message(opening, *argument, letter == 'N');
    }
}

void buffers_open(struct buffers *buffers, const ucontext_t *context, long number,
                  const uintptr_t arguments[SYSTEM_CALL_ARGUMENTS])
{
    struct opening opening = {buffers, context};
    buffers->count = buffers->output = 0;
    const char *signature = (size_t)number < COUNT_OF(signatures) ? signatures[number] : "*";
    signature = signature ? signature : "pppppp";
    for (size_t index = 0; signature[index]; index++)
        open_argument(&opening, signature[index], &arguments[index]);
}

void buffers_close(const struct buffers *buffers, const ucontext_t *context, long result)
{
    if (buffers->output && result > 0)
        accesses_note(context, buffers->output, buffers->output + (size_t)result,
                      ACCESS_KERNEL | ACCESS_WRITE);
    for (size_t index = 0; index < buffers->count; index++)
        pages_unpin(buffers->pins[index]);
}
