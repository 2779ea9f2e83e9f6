//! A table entry's closure with its result type erased, so that all routes have one type.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Input, Schemas, schemas};
use crate::{ControlError, Controls};

/// The shape of what a route answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    One,
    List,
}

/// The closure that calls the control.
pub trait Call<T>:
    Fn(&Controls, &Input) -> Result<T, ControlError> + Send + Sync + 'static
{
}

impl<T, F> Call<T> for F where
    F: Fn(&Controls, &Input) -> Result<T, ControlError> + Send + Sync + 'static
{
}

pub struct Handler {
    /// Calls the control, and gives its answer as JSON.
    pub call: Box<dyn Call<Vec<u8>>>,
    pub answer: Answer,
    /// The schemas of the answer, or of a list's items.
    pub schemas: fn() -> Schemas,
}

impl Handler {
    pub fn new<Item: ToSchema, T: Serialize>(answer: Answer, call: impl Call<T>) -> Self {
        let call = Box::new(move |controls: &_, input: &_| call(controls, input).map(to_json));
        Self { call, answer, schemas: schemas::<Item> }
    }
}

fn to_json(answer: impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&answer).expect("an answer has only strings for keys")
}
