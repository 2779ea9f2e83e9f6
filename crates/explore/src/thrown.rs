//! The type of what a test has failed with. An adapter knows it, and so does the report with which
//! a runtime ends a program. The message, which is the program's own text, is only ever shown.

use serde::Deserialize;

/// What clients throw for a lost connection or session, without a package or the ending `Error` or
/// `Exception`.
const CONNECTION_ERRORS: [&str; 13] = [
    "ConnectionLoss",
    "SessionExpired",
    "SessionMoved",
    "OperationTimeout",
    "RequestTimeout",
    // Curator and ZkClient.
    "CuratorConnectionLoss",
    "ZkTimeout",
    // kazoo.
    "ConnectionClosed",
    "ConnectionDropped",
    "KazooTimeout",
    "RetryFailed",
    "ForceRetry",
    // zoolet's recipes.
    "SessionEnded",
];

const PYTHON_TRACEBACK: &str = "Traceback (most recent call last):";
const PYTHON_CAUSE: &str = "The above exception was the direct cause of the following exception:";
const JAVA_UNCAUGHT: &str = "Exception in thread \"main\" ";
const JAVA_CAUSE: &str = "Caused by: ";
const RUST_UNWRAP: &str = "called `Result::unwrap()` on an `Err` value: ";

/// An exception or a panic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Thrown {
    /// Its class and base classes, and those of its explicit causes.
    types: Vec<String>,
    /// Whether it is a failed assertion.
    pub(crate) assertion: bool,
    pub(crate) message: String,
    /// The innermost frame of the test's own code.
    pub(crate) at: Option<String>,
}

impl Thrown {
    /// The type that makes it a connection or session error, if one does.
    pub fn connection_error(&self) -> Option<&'static str> {
        let known = |name: &String| {
            let name = name.rsplit(['.', '$']).next()?;
            let name = name.trim_end_matches("Exception").trim_end_matches("Error");
            CONNECTION_ERRORS.into_iter().find(|known| *known == name)
        };
        self.types.iter().find_map(known).filter(|_| !self.assertion)
    }

    /// From what Python or the JVM prints for an exception that nothing has caught.
    pub fn of_crash(output: &str) -> Option<Self> {
        let lines: Vec<_> = output.lines().map(str::trim_end).collect();
        Self::of_java(&lines).or_else(|| Self::of_python(&lines))
    }

    /// Whether a JVM has lost its main thread. Other threads can keep it from ever ending.
    pub fn has_main_died(output: &str) -> bool {
        output.lines().any(|line| line.starts_with(JAVA_UNCAUGHT))
    }

    /// Only `unwrap` names the type of an error. Any other panic is the test's own verdict.
    pub fn of_panic(message: &str) -> Option<Self> {
        let line = message.lines().next().unwrap_or_default();
        // Such as `Client(ConnectionLoss)`. What is in quotes is the program's text.
        let variants = line.strip_prefix(RUST_UNWRAP).and_then(|error| error.split('"').next());
        let types: Vec<_> = variants.unwrap_or_default().split(['(', ')', ' ']).collect();
        // The zookeeper-client crate has this for a connection that is reset, and for much else.
        (!types.contains(&"CustomError")).then(|| Self {
            types: types.into_iter().map(String::from).collect(),
            assertion: variants.is_none(),
            message: line.into(),
            at: None,
        })
    }

    fn of_java(lines: &[&str]) -> Option<Self> {
        let start = lines.iter().rposition(|line| line.starts_with(JAVA_UNCAUGHT))?;
        let is_of_trace = |line: &&&str| line.starts_with('\t') || line.starts_with(JAVA_CAUSE);
        let trace = lines[start + 1..].iter().skip_while(|line| !line.starts_with('\t'));
        let causes = trace.take_while(is_of_trace).filter_map(|it| it.strip_prefix(JAVA_CAUSE));
        Some(Self::of_lines(&lines[start][JAVA_UNCAUGHT.len()..], causes))
    }

    fn of_python(lines: &[&str]) -> Option<Self> {
        // Gives where the last traceback begins, and where its exception is.
        let last_in = |lines: &[&str]| {
            let start = lines.iter().rposition(|line| *line == PYTHON_TRACEBACK)?;
            let frames = lines[start + 1..].iter().position(|line| !line.starts_with(' '))?;
            Some((start, start + 1 + frames))
        };
        let (mut start, end) = last_in(lines)?;
        let mut causes = Vec::new();
        while lines[..start].ends_with(&[PYTHON_CAUSE, ""]) {
            let Some((earlier, cause)) = last_in(&lines[..start]) else { break };
            causes.push(lines[cause]);
            start = earlier;
        }
        let thrown = Self::of_lines(lines[end], causes.into_iter());
        // Programs log the connection errors that they get over, in the same form.
        let is_last = lines[end + 1..].iter().all(|line| line.is_empty());
        (is_last || thrown.connection_error().is_none()).then_some(thrown)
    }

    /// Each line is a type, and then perhaps a colon and a message.
    fn of_lines<'a>(first: &'a str, causes: impl Iterator<Item = &'a str>) -> Self {
        let type_of = |line: &str| line.split(':').next().unwrap_or_default().to_string();
        let types: Vec<_> = [first].into_iter().chain(causes).map(type_of).collect();
        let assertion = ["AssertionError", "AssertionFailedError", "ComparisonFailure"]
            .iter()
            .any(|name| types[0].ends_with(name));
        Self { types, assertion, message: first.into(), at: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_type_makes_a_connection_error() {
        let python = |last: &str| format!("{PYTHON_TRACEBACK}\r\n  File \"t.py\"\r\n{last}\r\n");
        let java = |first: &str, cause: &str| {
            format!("{JAVA_UNCAUGHT}{first}\n\tat A.b(A.java:7)\n{cause}\n\t... 3 more\n")
        };
        let lost = python("kazoo.exceptions.ConnectionLoss");
        let billed = python("RuntimeError: billed twice since the session expired");
        let context = "During handling of the above exception, another exception occurred:";
        let expired = "Caused by: org.apache.zookeeper.KeeperException$SessionExpiredException: x";
        for (output, expected) in [
            (lost.clone(), Some(true)),
            (billed.clone(), Some(false)),
            (python("RuntimeError: kazoo.exceptions.ConnectionLoss"), Some(false)),
            (format!("{lost}\n{context}\n\n{billed}"), Some(false)),
            (format!("{lost}\n{PYTHON_CAUSE}\n\n{}", python("app.StoreError: no")), Some(true)),
            (format!("{lost}\n{PYTHON_CAUSE}\n\n{}", python("AssertionError")), Some(false)),
            (format!("{lost}two leaders\n"), None),
            (format!("{billed}Connection dropped\n"), Some(false)),
            (java("java.util.concurrent.ExecutionException", expired), Some(true)),
            (java("java.lang.AssertionError: no", expired), Some(false)),
            (java("java.lang.IllegalStateException: SessionExpiredException", ""), Some(false)),
            ("panic: zk: connection closed\n".into(), None),
            (PYTHON_TRACEBACK.into(), None),
        ] {
            let found = Thrown::of_crash(&output).map(|it| it.connection_error().is_some());
            assert_eq!(found, expected, "{output}");
        }
        for (message, expected) in [
            (format!("{RUST_UNWRAP}Client(ConnectionLoss)"), Some(true)),
            (format!("{RUST_UNWRAP}Billed(\"after SessionExpired\")"), Some(false)),
            ("assertion failed: state != SessionExpired".into(), Some(false)),
            ("billed twice since the session expired".into(), Some(false)),
        ] {
            let found = Thrown::of_panic(&message).map(|it| it.connection_error().is_some());
            assert_eq!(found, expected, "{message}");
        }
    }
}
