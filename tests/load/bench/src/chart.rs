//! The ratios to Apache, as bars on a logarithmic scale.

use crate::units::three_digits;

const LABEL_WIDTH: f64 = 370.0;
const DECADE_WIDTH: f64 = 140.0;
const ROW_HEIGHT: usize = 26;
const TOP: usize = 44;

pub fn draw(ratios: &[(&str, f64)]) -> String {
    let x = |ratio: f64| LABEL_WIDTH + ratio.log10() * DECADE_WIDTH;
    let bottom = TOP + ratios.len() * ROW_HEIGHT;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="840" height="{}" font-family="sans-serif" font-size="13">"#,
            bottom + 30
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="16" y="24" font-weight="bold">How many times better than Apache ZooKeeper (log scale)</text>"#.into(),
    ];
    for ratio in [1.0, 10.0, 100.0, 1000.0] {
        let x = x(ratio);
        lines.push(format!(r##"<path d="M{x} {TOP}V{bottom}" stroke="#d0d7de"/>"##));
        lines.push(format!(
            r#"<text x="{x}" y="{}" text-anchor="middle">{ratio}x</text>"#,
            bottom + 18
        ));
    }
    for (index, (work, ratio)) in ratios.iter().enumerate() {
        let (middle, end) = (TOP + index * ROW_HEIGHT + ROW_HEIGHT / 2, x(*ratio));
        let (baseline, figure) = (middle + 4, three_digits(*ratio));
        lines.extend([
            format!(r#"<text x="{}" y="{baseline}" text-anchor="end">{work}</text>"#, LABEL_WIDTH - 10.0),
            format!(r##"<path d="M{LABEL_WIDTH} {middle}H{end:.0}" stroke="#1a7f64" stroke-width="16"/>"##),
            format!(r#"<text x="{:.0}" y="{baseline}">{figure}x</text>"#, end.max(LABEL_WIDTH) + 6.0),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}
