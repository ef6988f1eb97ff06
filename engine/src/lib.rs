//! The compiler back end built into phizz.

mod options;

pub use options::{Options, Pass, Switch, Target};
