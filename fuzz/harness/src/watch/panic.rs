//! Turns a panic in an in-process compiler into a failure.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::verdict::{Failure, Kind, generalise};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Failure>> = const { RefCell::new(None) };
}

/// Runs `work`, and prints nothing if it panics. Panics elsewhere go to the earlier hook, which
/// under libFuzzer aborts.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if IS_CATCHING.get() { CAUGHT.set(Some(describe(panic))) } else { earlier(panic) }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    // Cancelled work unwinds without a panic.
    result.map_err(|payload| CAUGHT.take().unwrap_or_else(|| panic::resume_unwind(payload)))
}

fn describe(panic: &panic::PanicHookInfo) -> Failure {
    let message = panic.payload_as_str().unwrap_or("panic");
    let Some(location) = panic.location() else {
        return Failure::from_message(Kind::Crash, message);
    };
    // The folders above a file differ from one machine to the next.
    let file = location.file().rsplit('/').next().unwrap_or_default();
    let symptom = format!("{file}:{}: {}", location.line(), generalise(message));
    Failure::new(Kind::Crash, symptom, format!("panicked at {location}: {message}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panics_at_one_place_share_a_symptom() {
        let [first, second] =
            [3, 4].map(|index: usize| catch(|| Vec::<u8>::new()[index]).unwrap_err());
        assert_eq!((first.kind, &first.symptom), (Kind::Crash, &second.symptom));
        assert!(first.symptom.to_string().starts_with("panic.rs:"), "{first:?}");
        assert!(second.detail.ends_with("the index is 4"), "{second:?}");
        assert_eq!(catch(|| 1), Ok(1));
    }
}
