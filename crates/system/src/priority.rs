//! Giving way to all other work.
#![allow(unsafe_code)]

/// For the calling thread alone, and for good.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    // On Linux a thread's id stands for that thread, not for its process.
    rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19).ok();
    #[cfg(target_os = "macos")]
    // SAFETY: it takes no pointer.
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0);
    }
    #[cfg(windows)]
    {
        const THREAD_PRIORITY_LOWEST: i32 = -2;
        // SAFETY: these are kernel32's signatures, and neither follows a pointer.
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn GetCurrentThread() -> isize;
            safe fn SetThreadPriority(thread: isize, priority: i32) -> i32;
        }
        SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST);
    }
}
