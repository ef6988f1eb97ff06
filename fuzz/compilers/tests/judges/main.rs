//! Outside judges: real linkers, C compilers, processors and QEMU, which share no code with phizz.

mod coverage;
mod engine;
mod forking;
mod library;
mod linker;
mod llvm;
mod loading;
mod native;
mod sve;
mod targets;
