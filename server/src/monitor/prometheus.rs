//! Prometheus's text format. Its client libraries would add `_total` to Apache's names.

use super::figures::{Figure, Metric, Millis, metrics};
use crate::engine::Report;

pub(crate) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(crate) fn exposition(report: Report<'_>) -> String {
    let family = |Metric { name, help, figure }| {
        let (kind, samples) = match figure {
            Figure::Gauge(value) => ("gauge", format!("{name} {value}")),
            Figure::Counter(value) => ("counter", format!("{name} {value}")),
            Figure::Summary(Millis { count, sum, .. }, _) => {
                ("summary", format!("{name}_count {count}\n{name}_sum {sum}"))
            }
            Figure::Once(value) => {
                let median = format!("{name}{{quantile=\"0.5\"}} {value}");
                ("summary", format!("{median}\n{name}_count 1\n{name}_sum {value}"))
            }
            Figure::Sum(sum) => ("summary", format!("{name}_sum {sum}")),
        };
        format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{samples}\n")
    };
    metrics(report).into_iter().map(family).collect()
}
