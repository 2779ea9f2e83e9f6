//! Running one plan that was saved.

use std::time::Instant;

use crate::baseline::check_clean;
use crate::error::ExploreError;
use crate::finding::Finding;
use crate::options::Options;
use crate::plan::{Plan, whole_ms};
use crate::reference::Reference;
use crate::report::Report;
use crate::runner::{Limits, Runner};
use crate::symptom::Symptom;

pub(crate) fn replay(
    options: &Options,
    runner: &dyn Runner,
    mut plan: Plan,
) -> Result<Report, ExploreError> {
    let started = Instant::now();
    plan.hang_after_ms = options.hang_after.map_or(plan.hang_after_ms, whole_ms);
    plan.pause_ms = options.pause.map_or(plan.pause_ms, whole_ms);
    plan.session_timeout_ms = options.session_timeout.map(whole_ms).or(plan.session_timeout_ms);
    plan.check().map_err(ExploreError::Invalid)?;
    let limits = Limits { length_max: None, is_cut_short: &|| runner.is_interrupted() };
    let run = |plan: &Plan| runner.run(plan, limits)?.ok_or(ExploreError::Interrupted);
    let run_clean = || check_clean(run(&plan.control())?);
    let reference = match plan.compares_end {
        true => Some(Reference::new(&run_clean()?, &run_clean()?)),
        false => None,
    };
    let (mut has_played_out, mut has_fired, mut unfired) = (false, false, None);
    for _ in 0..plan.runs.unwrap_or(1) {
        let mut record = run(&plan)?;
        if let Some(index) = record.firings.iter().position(Option::is_none) {
            let (fault, output) = (&plan.faults[index], record.outcome.output);
            let is_in_ensemble = record.steps.iter().any(|step| step.is_in_ensemble);
            unfired = Some(match fault.kind.needs_ensemble() && !is_in_ensemble {
                true => ExploreError::Invalid("the plan needs an ensemble of three or more".into()),
                false => ExploreError::NeverFired { fault: fault.to_string(), output },
            });
            continue;
        }
        reference.iter().for_each(|reference| reference.compare(&mut record));
        has_fired = true;
        has_played_out |=
            record.has_failed() || record.has_passed() && record.have_all_played_out();
        if let Some(symptom) = Symptom::of(&record)
            && options.excuse(symptom.kind, &record).is_none()
        {
            let findings = vec![Finding::new(record, symptom.kind)];
            return Ok(Report::of_replay(plan, true, findings, started.elapsed()));
        }
    }
    unfired.filter(|_| !has_fired).map_or(Ok(()), Err)?;
    Ok(Report::of_replay(plan, has_played_out, Vec::new(), started.elapsed()))
}
