//! The system calls that a daemon may make. Not among them: starting a process or a program, tracing, mounts,
//! namespaces, changes of identity, BPF, io_uring and modules.

use libc::*;

/// The C library's `rename` uses it on aarch64, where the `libc` crate has no name for it.
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;
#[cfg(not(target_arch = "aarch64"))]
const RENAMEAT: c_long = SYS_renameat;
const GET_AUXV: c_int = 0x4155_5856;

/// Allowed with any arguments, in groups with their reason.
#[rustfmt::skip]
pub const ALWAYS: &[(&str, &[c_long])] = &[
    ("bytes on open descriptors", &[
        SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_lseek,
        SYS_close, SYS_fcntl, SYS_dup, SYS_dup3, SYS_pipe2, SYS_copy_file_range,
    ]),
    ("files, where Landlock allows", &[
        SYS_openat, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_getdents64, SYS_readlinkat,
        SYS_faccessat, SYS_faccessat2, SYS_getcwd, SYS_mkdirat, SYS_unlinkat, RENAMEAT, SYS_renameat2, SYS_linkat,
    ]),
    ("the journal", &[SYS_fsync, SYS_fdatasync, SYS_ftruncate, SYS_fallocate, SYS_flock]),
    ("the modes of the control socket and of copied files", &[SYS_fchmod, SYS_fchmodat]),
    ("clients", &[
        SYS_bind, SYS_listen, SYS_accept4, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
        SYS_setsockopt, SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg,
    ]),
    ("replication, links, push and name servers", &[SYS_connect, SYS_sendmmsg, SYS_recvmmsg]),
    ("waiting", &[
        SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd2, SYS_ppoll, SYS_pselect6,
        SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_sched_yield, SYS_restart_syscall, SYS_timerfd_create,
        SYS_timerfd_settime,
    ]),
    ("the runtime passes signals through a socket pair", &[SYS_socketpair]),
    ("signals", &[SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack]),
    ("abort signals its own thread", &[SYS_tgkill]),
    ("memory", &[SYS_brk, SYS_munmap, SYS_mremap, SYS_madvise, SYS_membarrier]),
    ("threads", &[SYS_set_robust_list, SYS_rseq, SYS_sched_getaffinity, SYS_getcpu, SYS_exit, SYS_exit_group]),
    ("handshakes and password checks give way to deliveries", &[SYS_getpriority, SYS_setpriority]),
    ("the limit on open files", &[SYS_prlimit64]),
    ("facts about the process and the machine", &[
        SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getrusage,
        SYS_uname, SYS_sysinfo, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_getrandom,
    ]),
    ("a long line reaches journald in a memory file", &[SYS_memfd_create]),
    #[cfg(target_arch = "x86_64")]
    ("the older forms of calls above, which aarch64 lacks", &[
        SYS_open, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename,
        SYS_chmod, SYS_poll, SYS_epoll_wait, SYS_time, SYS_fadvise64,
    ]),
];

/// A test on the low 32 bits of the argument with this index.
#[derive(Clone, Copy)]
pub enum Test {
    Is(u8, c_int),
    IsNot(u8, c_int),
    Has(u8, c_int),
    Lacks(u8, c_int),
}

/// Allowed if any one of the tests holds.
#[rustfmt::skip]
pub const GUARDED: &[(&str, c_long, &[Test])] = &[
    // The flags of clone3 cannot be tested. The C library comes here when that is "not implemented".
    ("threads, but no process", SYS_clone, &[Test::Has(0, CLONE_THREAD)]),
    ("no memory is both writable and executable", SYS_mmap, &[Test::Lacks(2, PROT_EXEC), Test::Lacks(2, PROT_WRITE)]),
    ("no data becomes code", SYS_mprotect, &[Test::Lacks(2, PROT_EXEC)]),
    ("netlink lists the machine's addresses", SYS_socket, &[
        Test::Is(0, AF_UNIX), Test::Is(0, AF_INET), Test::Is(0, AF_INET6), Test::Is(0, AF_NETLINK),
    ]),
    ("names for threads and for the allocator's memory; the page size", SYS_prctl, &[
        Test::Is(0, PR_SET_NAME), Test::Is(0, PR_GET_NAME), Test::Is(0, PR_SET_VMA), Test::Is(0, GET_AUXV),
    ]),
    ("no typing into the terminal that started it", SYS_ioctl, &[Test::IsNot(1, TIOCSTI as c_int)]),
];
