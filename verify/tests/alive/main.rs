//! Alive2 as an outside judge of the encoding.
//!
//! `PHIZZ_ALIVE_TV` names its `alive-tv`, and `PHIZZ_ALIVE_PAIRS` the number of pairs (default 100).
//! `PHIZZ_ALIVE_TESTS` names a folder of pairs, with a `verdicts.tsv` of each file and its verdict.

mod mutants;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use phizz_verify::{Effort, PairProver};

const BATCH: u64 = 50;

fn verdict(text: &str, ending: &str) -> &'static str {
    let module =
        phizz_ir::text::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")).module;
    let pair =
        ["src", "tgt"].map(|name| module.function_named(&format!("{name}{ending}")).unwrap());
    PairProver::new(&module, Effort(2_000_000)).check(pair, &[]).name()
}

fn contradicts(ours: &str, theirs: &str) -> bool {
    matches!((ours, theirs), ("proved" | "bounded", "invalid") | ("refuted", "valid"))
}

#[test]
#[ignore = "needs ../shared"]
fn no_verdict_contradicts_alive2s_shared_tests() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/alive2-tests");
    let table = fs::read_to_string(folder.join("verdicts.tsv")).unwrap();
    let rows: Vec<_> = table.lines().skip(1).filter_map(|row| row.split_once('\t')).collect();
    let decided = rows.iter().filter(|(file, theirs)| {
        let ours = verdict(&fs::read_to_string(folder.join(file)).unwrap(), "");
        assert!(!contradicts(ours, theirs), "{file} is {theirs}, but was {ours}");
        matches!(ours, "proved" | "refuted")
    });
    assert!(decided.count() * 10 >= rows.len() * 9);
}

#[test]
#[ignore = "PHIZZ_ALIVE_TV must name an alive-tv"]
fn no_verdict_on_a_mutant_contradicts_alive_tv() {
    let program = env::var_os("PHIZZ_ALIVE_TV").expect("alive-tv is named");
    let count = env::var("PHIZZ_ALIVE_PAIRS").map_or(100, |count| count.parse().unwrap());
    let declare = |name| format!("declare i8 @llvm.{name}.i8(i8, i8)\n");
    let declarations = mutants::DECLARATIONS.map(declare).concat();
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mutants.ll");
    let (mut tally, mut contradictions) = (BTreeMap::<_, u32>::new(), 0);
    let mut next = 0;
    while next < count {
        let first = next;
        let pairs: Vec<String> = (first..count.min(first + BATCH)).map(mutants::pair).collect();
        fs::write(&file, declarations.clone() + &pairs.concat()).unwrap();
        let output = Command::new(&program)
            .args(["--disable-undef-input", "--smt-to=3000"])
            .arg(&file)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        for (number, pair) in (first..).zip(&pairs) {
            // Where alive-tv crashes, the next batch starts after the pair that it crashed on.
            let found = report.split_once(&format!("@src{number}("));
            if found.is_none() && number > first {
                break;
            }
            next = number + 1;
            let rest = found.map_or("", |(_, rest)| rest);
            let own = rest.split("\n--------").next().unwrap();
            let theirs = match (own.contains("seems to be correct"), own.contains("doesn't verify"))
            {
                (true, _) => "valid",
                (_, true) if !own.contains("ERROR: Timeout") => "invalid",
                _ => "undecided",
            };
            let ours = verdict(&(declarations.clone() + pair), &number.to_string());
            *tally.entry((theirs, ours)).or_default() += 1;
            if contradicts(ours, theirs) {
                contradictions += 1;
                println!(
                    "{ours}, but alive-tv says {theirs}:\n{pair}{}",
                    own.rsplit("\n}\n").next().unwrap()
                );
            }
        }
        println!("alive-tv's verdicts with ours, so far: {tally:?}");
    }
    assert_eq!(contradictions, 0);
    assert!(
        tally.contains_key(&("valid", "proved")) && tally.contains_key(&("invalid", "refuted"))
    );
}
