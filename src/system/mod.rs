//! Processes, signals, locks and scratch space. Knows neither Ansible nor Terraform.

pub mod files;
pub mod lock;
pub mod panics;
pub mod process;
pub mod scratch;
pub mod stop;
pub mod supervisor;

/// The standard library falls back on this to find a home directory. glibc's own would load the target's name
/// service libraries into a static binary, which can crash it, and would add 200 KB to every upload.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[unsafe(no_mangle)]
extern "C" fn getpwuid_r(
    _user: libc::uid_t,
    _entry: *mut libc::passwd,
    _buffer: *mut libc::c_char,
    _length: libc::size_t,
    _result: *mut *mut libc::passwd,
) -> libc::c_int {
    libc::ENOENT
}
