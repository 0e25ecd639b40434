mod answers;
mod cause;
mod cycles;
mod diagnostics;
mod dump;
mod events;
mod provisioner;
mod stream;
