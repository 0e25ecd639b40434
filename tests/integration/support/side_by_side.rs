//! For cases that spend their time waiting.

use std::thread;

/// Runs `test` for all cases at once, and fails if any of them does.
pub fn side_by_side<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| test(case));
        }
    });
}
