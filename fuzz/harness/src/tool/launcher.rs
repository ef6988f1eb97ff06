//! Lets a caller decide how the compilers that its thread starts are run, without their knowing.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::io;
use std::rc::Rc;

use super::Run;

/// A compiler's command that is ready to run.
pub struct Launch<'a> {
    pub program: &'a OsStr,
    pub input: &'a [u8],
    /// Runs it from the start, with these variables added to its environment.
    pub run: &'a dyn Fn(Vec<(String, String)>) -> io::Result<Run>,
}

pub trait Launcher {
    /// What the compiler's caller is to get.
    fn run(&self, launch: &Launch) -> io::Result<Run>;
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<dyn Launcher>>> = const { RefCell::new(None) };
}

pub fn launched_by<T>(launcher: Rc<dyn Launcher>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Rc<dyn Launcher>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    let _previous = Restore(CURRENT.replace(Some(launcher)));
    work()
}

pub(super) fn run(launch: &Launch) -> io::Result<Run> {
    match CURRENT.with_borrow(Clone::clone) {
        Some(launcher) => launcher.run(launch),
        None => (launch.run)(Vec::new()),
    }
}
