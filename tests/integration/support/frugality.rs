//! Settings that save processor time, which is what limits the suite. None of them changes a result.

/// The environment of every engine.
pub const FRUGAL_ENGINE: [(&str, &str); 2] = [
    // The engine and a provider would otherwise make new keys each time that they meet, which is half of a small plan.
    ("TF_DISABLE_PLUGIN_TLS", "1"),
    // The tests keep every core busy as it is, so further threads in an engine would only add to the work.
    ("GOMAXPROCS", "1"),
];

/// Only for an engine that the module does not start. The module sets this itself, and that is to be tested.
pub const LESS_COLLECTING: (&str, &str) = ("GOGC", "400");

/// An ansible.cfg. By default Ansible looks a thousand times a second whether a task has ended.
pub const FRUGAL_ANSIBLE: &str = "[defaults]\ninternal_poll_interval = 0.02\n";

/// A flag for sshd. The default key exchange is more work, and many tests connect anew for each command.
pub const FRUGAL_SSHD: &str = "-oKexAlgorithms=curve25519-sha256";
