//! Unhooks libFuzzer's tracing of comparisons from the targets that mutate programs.
//!
//! Only its byte mutator uses what it traces, and the hooks would take a third of the time.

const TARGETS: [&str; 6] = ["x86_64", "aarch64", "sve", "wave", "regalloc", "cranelift"];

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        let sized =
            ["cmp", "const_cmp"].map(|hook| [1, 2, 4, 8].map(|size| format!("{hook}{size}")));
        for hook in sized.concat().into_iter().chain(["switch".into()]) {
            let alias = format!("-Wl,--defsym=__sanitizer_cov_trace_{hook}=phizz_ignore");
            TARGETS.iter().for_each(|name| println!("cargo::rustc-link-arg-bin={name}={alias}"));
        }
    }
}
