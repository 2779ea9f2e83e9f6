//! The examples in the README and the manual. The testing guide's code is quoted from tests, and
//! every page's shell commands run in [`shell`].

#[cfg(unix)]
mod shell;

use std::fs;
use std::path::Path;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

struct Block {
    /// The line before it.
    lead: String,
    language: String,
    text: String,
}

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(file)).expect(file).replace("\r\n", "\n")
}

fn blocks(page: &str) -> Vec<Block> {
    let page = read(page);
    let parts: Vec<_> = page.split("```").collect();
    let block = |[before, fenced]: &[&str; 2]| {
        let (language, text) = fenced.split_once('\n').unwrap();
        let lead = before.lines().last().unwrap_or_default();
        Block { lead: lead.into(), language: language.into(), text: text.into() }
    };
    parts.as_chunks().0.iter().map(block).collect()
}

#[test]
fn each_piece_of_code_is_quoted_from_a_test() {
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let mut languages = Vec::new();
    let pages = ["docs/testing.md", "docs/controls.md", "docs/ensemble.md", "docs/fixtures.md"];
    for Block { lead, language, text } in pages.into_iter().flat_map(blocks) {
        if !matches!(&*language, "console" | "sh" | "yaml") {
            let file = lead.strip_prefix("<!-- ").and_then(|lead| lead.strip_suffix(" -->"));
            let source = read(file.expect(&text));
            assert!(unindented(&source).contains(&unindented(&text)), "not in {lead}:\n{text}");
            languages.push(language);
        }
    }
    assert!(
        ["rust", "java", "python"].iter().all(|wanted| languages.contains(&wanted.to_string()))
    );
}
