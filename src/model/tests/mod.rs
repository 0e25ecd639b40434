mod address;
mod archive;
mod plan;
mod quoting;
mod state;
