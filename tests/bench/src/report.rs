//! Gathering the figures, and writing them as Markdown tables.

use std::fmt;

use crate::servers::Contender;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    PerSecond,
    Seconds,
    Bytes,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        let scales: &[(f64, &str)] = match self {
            Self::PerSecond => &[(1e6, "M/s"), (1e3, "k/s"), (1.0, "/s")],
            Self::Seconds => &[(1.0, " s"), (1e-3, " ms"), (1e-6, " µs"), (1e-9, " ns")],
            Self::Bytes => &[(1e9, " GB"), (1e6, " MB"), (1e3, " KB"), (1.0, " B")],
        };
        let (scale, suffix) =
            scales.iter().find(|(scale, _)| value >= *scale).unwrap_or(&scales[scales.len() - 1]);
        format!("{}{suffix}", three_digits(value / scale))
    }
}

pub fn three_digits(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

/// The rounds of one contender at one work.
pub struct Figure {
    /// Sorted.
    rounds: Vec<f64>,
    /// In seconds: median latency, 99th percentile, and the server's CPU time for each request.
    pub per_request: Option<[f64; 3]>,
}

impl Figure {
    pub fn new(mut rounds: Vec<f64>) -> Self {
        rounds.sort_by(f64::total_cmp);
        Self { rounds, per_request: None }
    }

    pub fn median(&self) -> f64 {
        self.rounds[self.rounds.len() / 2]
    }
}

struct Row {
    work: &'static str,
    unit: Unit,
    figures: Vec<(Contender, Figure)>,
}

impl Row {
    /// The best median among the contenders that `wanted` picks.
    fn best(&self, wanted: impl Fn(Contender) -> bool) -> Option<f64> {
        let medians =
            self.figures.iter().filter(|(who, _)| wanted(*who)).map(|(_, figure)| figure.median());
        medians.reduce(if self.unit == Unit::PerSecond { f64::max } else { f64::min })
    }

    /// How many times better zoolet is than Apache.
    fn ratio(&self) -> Option<f64> {
        let ratio = self.best(|who| who == Contender::Zoolet)? / self.best(Contender::is_apache)?;
        Some(if self.unit == Unit::PerSecond { ratio } else { ratio.recip() })
    }
}

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    growth: Vec<(String, String)>,
}

impl Report {
    pub fn add(&mut self, work: &'static str, unit: Unit, contender: Contender, figure: Figure) {
        eprintln!("{work}: {contender}: {}", unit.show(figure.median()));
        match self.rows.iter_mut().find(|row| row.work == work) {
            Some(row) => row.figures.push((contender, figure)),
            None => self.rows.push(Row { work, unit, figures: vec![(contender, figure)] }),
        }
    }

    /// A finding about zoolet alone.
    pub fn note(&mut self, case: impl Into<String>, finding: String) {
        let case = case.into();
        eprintln!("{case}: {finding}");
        self.growth.push((case, finding));
    }

    pub fn ratios(&self) -> Vec<(&'static str, f64)> {
        self.rows.iter().filter_map(|row| Some((row.work, row.ratio()?))).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Work | zoolet | Apache | Floor | Against Apache |\n|---|--:|--:|--:|--:|")?;
        for row in &self.rows {
            let show =
                |value: Option<f64>| value.map(|value| row.unit.show(value)).unwrap_or_default();
            let [zoolet, floor] =
                [Contender::Zoolet, Contender::Floor].map(|one| show(row.best(|who| who == one)));
            let apache = show(row.best(Contender::is_apache));
            let ratio = row.ratio().map(|ratio| three_digits(ratio) + "x").unwrap_or_default();
            writeln!(f, "| {} | {zoolet} | {apache} | {floor} | {ratio} |", row.work)?;
        }
        writeln!(
            f,
            "\n| Work | Server | Median | Spread | Latency, median | p99 | CPU per request |"
        )?;
        writeln!(f, "|---|---|--:|--:|--:|--:|--:|")?;
        for Row { work, unit, figures } in &self.rows {
            for (index, (contender, figure)) in figures.iter().enumerate() {
                let work = if index == 0 { work } else { "" };
                let spread = match figure.rounds[..] {
                    [lowest, .., highest] => {
                        format!("{} to {}", unit.show(lowest), unit.show(highest))
                    }
                    _ => String::new(),
                };
                let details =
                    figure.per_request.map(|times| times.map(|time| Unit::Seconds.show(time)));
                let (median, details) =
                    (unit.show(figure.median()), details.unwrap_or_default().join(" | "));
                writeln!(f, "| {work} | {contender} | {median} | {spread} | {details} |")?;
            }
        }
        writeln!(f, "\n| zoolet alone | Measured |\n|---|---|")?;
        self.growth.iter().try_for_each(|(case, finding)| writeln!(f, "| {case} | {finding} |"))
    }
}
