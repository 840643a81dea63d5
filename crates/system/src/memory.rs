//! Two requests to glibc's allocator. Other allocators need neither.
#![allow(unsafe_code)]

/// Has the heaps grow in large steps. By default a thread's heap takes a system call for each page,
/// which is a seventh of a restart.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // The first stops glibc from raising the other two by itself, so they get its highest values.
    for (setting, bytes) in [
        (libc::M_TOP_PAD, 1 << 20),
        (libc::M_MMAP_THRESHOLD, 32 << 20),
        (libc::M_TRIM_THRESHOLD, 64 << 20),
    ] {
        // SAFETY: it takes no pointer, and locks the allocator itself.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

/// Gives the system what a large job has freed.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
