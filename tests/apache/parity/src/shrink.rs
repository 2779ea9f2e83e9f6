//! Cuts a failing script down to the steps and arguments that make it fail.

use anyhow::Result;

/// Returns a script that still `fails`, from which no step, request or argument can be dropped.
pub(crate) fn shrink(
    mut script: Vec<String>,
    mut fails: impl FnMut(&[String]) -> Result<bool>,
) -> Result<Vec<String>> {
    loop {
        let before = script.clone();
        script = drop_items(script, &mut fails)?;
        for index in 0..script.len() {
            for separator in [" & ", " | ", " "] {
                let line = script[index].clone();
                let (client, action) = line.split_once(": ").expect("a step");
                let join = |parts: &[&str]| format!("{client}: {}", parts.join(separator));
                let parts = drop_items(action.split(separator).collect(), |parts| {
                    script[index] = join(parts);
                    Ok(is_safe_cut(&line, &script[index], separator) && fails(&script)?)
                })?;
                script[index] = join(&parts);
            }
        }
        if script == before {
            return Ok(script);
        }
    }
}

/// Of single words only `name=value` may go: any other would change what its neighbours mean.
fn is_safe_cut(line: &str, shorter: &str, separator: &str) -> bool {
    let bare_words = |line: &str| line.split(' ').filter(|word| !word.contains('=')).count();
    let verb = |line: &'_ str| line.split(' ').nth(1).map(str::to_owned);
    match separator {
        " " => bare_words(line) == bare_words(shorter),
        " | " => verb(line) == verb(shorter),
        _ => true,
    }
}

/// Tries to drop runs of items, from half of them down to single ones.
fn drop_items<T: Clone>(
    mut items: Vec<T>,
    mut fails: impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    let mut run = items.len();
    while run > 1 {
        run = run.div_ceil(2);
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(run);
            let shorter = [&items[..start], &items[end..]].concat();
            if !shorter.is_empty() && fails(&shorter)? {
                items = shorter;
            }
            end = start;
        }
    }
    Ok(items)
}
