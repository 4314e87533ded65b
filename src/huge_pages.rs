//! Advice to the kernel on the pages under a large vector.

/// Asks for huge pages under a large vector that is about to be filled. The faults of small ones
/// cost as much as playing the games that fill them.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn prefer<T>(vector: &Vec<T>) {
    #[cfg(target_os = "linux")]
    if let bytes @ 0x40_0000.. = vector.capacity() * size_of::<T>() {
        // From the start of its page, so that the allocator's mapping stays one and can still grow.
        let (start, lead) = (vector.as_ptr().cast::<u8>(), vector.as_ptr().addr() % 4096);
        // SAFETY: this advice changes neither the contents of memory nor the right to use it.
        #[allow(unsafe_code)]
        unsafe {
            libc::madvise(
                start.wrapping_sub(lead).cast_mut().cast(),
                lead + bytes,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}
