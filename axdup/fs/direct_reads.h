/* Reads that go from the disk straight into our buffer, a batch in one system call.
 *
 * For small files that are not cached, filling and emptying the page cache costs three times as
 * much as the read. Nothing depends on this: what fails here is read in the ordinary way. */

#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define QUEUE_LENGTH 128
#define MOST_IDLE_QUEUES 16
#define FILES_WORTH_A_QUEUE 1000

/* Ending a queue takes tens of milliseconds, so they are used again. The GIL guards these. */
static aio_context_t idle_queues[MOST_IDLE_QUEUES];
static int idle_count;
static size_t files_asked_for;
static pid_t owner_of_queues;

/* 0 stands for one that is yet to be made. */
static aio_context_t take_queue(void) {
    if (owner_of_queues != getpid()) { /* a fork inherits none */
        owner_of_queues = getpid();
        idle_count = 0;
        files_asked_for = 0;
    }
    return idle_count ? idle_queues[--idle_count] : 0;
}

/* A process that reads only one folder would wait longer for its queue's end than for the files. */
static int is_queue_worth_it(size_t more_files) {
    files_asked_for += more_files;
    return files_asked_for >= FILES_WORTH_A_QUEUE;
}

static void give_back_queue(aio_context_t queue) {
    if (queue && idle_count < MOST_IDLE_QUEUES)
        idle_queues[idle_count++] = queue;
    else if (queue)
        syscall(SYS_io_destroy, queue);
}

/* At the end of the process, they would hold it up. */
static PyObject *end_queues(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    for (aio_context_t queue; (queue = take_queue());) {
        Py_BEGIN_ALLOW_THREADS
        syscall(SYS_io_destroy, queue);
        Py_END_ALLOW_THREADS
    }
    Py_RETURN_NONE;
}

/* Only the file systems of local disks answer this, and they also read directly. */
static int is_on_disk_only(int descriptor, int64_t offset) {
    char byte;
    struct iovec target = {&byte, 1};
    return preadv2(descriptor, &target, 1, offset, RWF_NOWAIT) < 0 && errno == EAGAIN;
}

static struct iocb direct_read(int descriptor, char *target, int64_t length, int64_t offset) {
    return (struct iocb){
        .aio_lio_opcode = IOCB_CMD_PREAD,
        .aio_fildes = descriptor,
        .aio_buf = (uintptr_t)target,
        .aio_nbytes = length,
        .aio_offset = offset,
    };
}

/* Sets each of at most QUEUE_LENGTH results to the bytes that were read, or to less than 0. */
static void read_directly(aio_context_t *queue, struct iocb *reads, long count, int64_t *results) {
    struct iocb *waiting[QUEUE_LENGTH];
    long wanted = 0;
    for (long number = 0; number < count; number++) {
        results[number] = -1;
        reads[number].aio_data = number;
        if ((int)reads[number].aio_fildes >= 0)
            waiting[wanted++] = &reads[number];
    }
    if (!*queue && syscall(SYS_io_setup, QUEUE_LENGTH, queue))
        return;

    long running = syscall(SYS_io_submit, *queue, wanted, waiting);
    while (running > 0) {
        struct io_event events[QUEUE_LENGTH];
        long ended = syscall(SYS_io_getevents, *queue, running, running, events, NULL);
        if (ended < 0 && errno != EINTR) {
            syscall(SYS_io_destroy, *queue); /* waits, so that no read lands in the buffer later */
            *queue = 0;
            return;
        }
        for (long number = 0; number < ended; number++, running--)
            results[events[number].data] = events[number].res;
    }
}
