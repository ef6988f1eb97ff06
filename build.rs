//! Lets a release archive carry its own Z3, in `lib/phizz` beside `bin`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,-rpath,$ORIGIN/../lib/phizz");
}
