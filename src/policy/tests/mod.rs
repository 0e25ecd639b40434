mod bounds;
mod guard;
mod init;
mod order;
mod outcome;
mod refactor;
mod stranded;
