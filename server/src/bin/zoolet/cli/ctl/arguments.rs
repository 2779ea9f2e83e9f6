//! A route's fields as a subcommand's arguments.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, arg, value_parser};
use serde_json::{Map, Number, Value};
use zoolet::control_table::{Field, Kind, Route};

use super::show::words;

/// What a call sends, by the names that the route gives its fields.
pub type Values = Map<String, Value>;

const TIMES: &str = "such as 500ms, 90s or 1h30m";

pub fn command(route: &'static Route) -> Command {
    let command = Command::new(&*route.command).about(route.about);
    route.fields.iter().fold(command, |command, field| match field.kind {
        Kind::Data if field.name == "file" => {
            command.arg(arg!(file: <FILE>).help(&field.about).value_parser(value_parser!(PathBuf)))
        }
        Kind::Data => with_data(command, field),
        _ => command.arg(argument(field)),
    })
}

pub fn values(route: &Route, matches: &ArgMatches) -> Result<Values> {
    let mut values = Values::new();
    for Field { name, kind, .. } in &route.fields {
        let (name, value) = match kind {
            Kind::Data => ("base64", Some(BASE64_STANDARD.encode(data(matches)?).into())),
            Kind::Boolean => (&**name, matches.get_flag(name).then_some(true.into())),
            Kind::List => {
                (&**name, matches.get_many::<Value>(name).map(|all| all.cloned().collect()))
            }
            _ => (&**name, matches.get_one::<Value>(name).cloned()),
        };
        values.extend(value.map(|value| (name.into(), value)));
    }
    Ok(values)
}

/// `nthSession` is `nth-session`. A time has a unit of its own, so `delayMs` is `delay`.
pub fn flag(field: &Field) -> String {
    match &*field.name {
        "ms" => "time".into(),
        name => words(name.trim_end_matches("Ms"), '-'),
    }
}

fn argument(field: &'static Field) -> Arg {
    let argument = Arg::new(&*field.name).required(field.required).help(&field.about);
    // clap keeps its names for as long as the program runs.
    let argument = argument.value_name(&*flag(field).to_uppercase().leak());
    let argument = if field.positional { argument } else { argument.long(&*flag(field).leak()) };
    let text = |text: &str| Ok::<_, &str>(Value::from(text));
    match &field.kind {
        Kind::Count if field.name == "ms" || field.name.ends_with("Ms") => {
            let help = format!("{}: a time {TIMES}", field.about);
            argument.value_name("TIME").help(help).value_parser(milliseconds)
        }
        Kind::Text | Kind::Session | Kind::Data => argument.value_parser(text),
        Kind::List => argument.value_parser(text).action(ArgAction::Append),
        Kind::Choice(words) => argument.value_parser(
            PossibleValuesParser::new(words.iter().map(String::as_str)).map(Value::from),
        ),
        Kind::Count => argument.value_parser(value_parser!(u64).map(Value::from)),
        Kind::Integer => {
            argument.value_parser(value_parser!(i64).map(Value::from)).allow_negative_numbers(true)
        }
        Kind::Number => argument.value_parser(finite),
        Kind::Boolean => argument.action(ArgAction::SetTrue).value_name(None),
    }
}

fn with_data(command: Command, field: &Field) -> Command {
    let text = Arg::new("text").value_name("TEXT").help(&field.about).allow_negative_numbers(true);
    let text = if field.required { text.required_unless_present("file") } else { text };
    let file = arg!(--file <FILE> "Take the data from this file, or with `-` from standard input");
    command.args([text, file.value_parser(value_parser!(PathBuf)).conflicts_with("text")])
}

fn data(matches: &ArgMatches) -> Result<Vec<u8>> {
    match matches.get_one::<PathBuf>("file") {
        Some(file) if file == Path::new("-") => {
            let mut data = Vec::new();
            io::stdin().read_to_end(&mut data).context("standard input")?;
            Ok(data)
        }
        Some(file) => std::fs::read(file).with_context(|| file.display().to_string()),
        None => Ok(matches.get_one::<String>("text").cloned().unwrap_or_default().into_bytes()),
    }
}

fn milliseconds(text: &str) -> Result<Value, String> {
    let duration = text.parse::<jiff::SignedDuration>().ok();
    let ms = duration.and_then(|duration| u64::try_from(duration.as_millis()).ok());
    ms.map(Value::from)
        .ok_or_else(|| format!("expected a time {TIMES}; hours are the largest unit"))
}

fn finite(text: &str) -> Result<Value, &'static str> {
    text.parse().ok().and_then(Number::from_f64).map(Value::Number).ok_or("expected a number")
}
