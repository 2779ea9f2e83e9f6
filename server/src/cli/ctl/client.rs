//! One call to a control route.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::Agent;
use ureq::http::{Method, Request, header};

use crate::cli::status::addresses;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A reset of a large tree waits for its snapshot.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Call {
    method: Method,
    target: String,
    body: String,
}

impl Call {
    pub fn new(method: Method, segments: &[&str]) -> Self {
        let segments: Vec<_> = segments.iter().map(|segment| escape(segment)).collect();
        Self { method, target: format!("/api/{}", segments.join("/")), body: String::new() }
    }

    /// Adds the fields of an object that are not null as query parameters.
    pub fn query(mut self, parameters: Value) -> Self {
        for (name, value) in stated(parameters) {
            let separator = if self.target.contains('?') { '&' } else { '?' };
            let text = value.as_str().map_or_else(|| value.to_string(), escape);
            self.target += &format!("{separator}{name}={text}");
        }
        self
    }

    /// Sends the fields of an object that are not null as the body.
    pub fn body(self, fields: Value) -> Self {
        Self { body: Value::Object(stated(fields).collect()).to_string(), ..self }
    }
}

fn stated(object: Value) -> impl Iterator<Item = (String, Value)> {
    let fields = if let Value::Object(fields) = object { fields } else { Default::default() };
    fields.into_iter().filter(|(_, value)| !value.is_null())
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

pub struct Client {
    agent: Agent,
    address: String,
    token: Option<String>,
}

impl Client {
    pub fn new(connect_string: &str, token: Option<String>) -> Result<Self> {
        let address = addresses(connect_string).next().context("no server is named")?;
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // The token goes to the server that was named, and nowhere else.
            .proxy(None)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(CALL_TIMEOUT));
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        let fits_a_header = |token: &String| token.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        ensure!(token.iter().all(fits_a_header), "the control token must be printable ASCII");
        Ok(Self { agent: config.build().new_agent(), address, token })
    }

    /// An answer with no body is null.
    pub fn send(&self, Call { method, target, body }: &Call) -> Result<Value> {
        let Self { agent, address, token } = self;
        let mut request =
            Request::builder().method(method).uri(format!("http://{address}{target}"));
        if let Some(token) = token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let response = match *method {
            Method::GET | Method::DELETE => agent.run(request.body(())?),
            _ => agent.run(request.header(header::CONTENT_TYPE, "application/json").body(body)?),
        };
        let silent = || format!("no zoolet answers at {address}");
        let (head, body) = response.with_context(silent)?.into_parts();
        let body = body.into_with_config().read_to_vec().with_context(silent)?;
        let answer = match body.is_empty() {
            true => Value::Null,
            false => serde_json::from_slice(&body).with_context(silent)?,
        };
        match answer["error"].as_str() {
            _ if head.status.is_success() => Ok(answer),
            Some(error) => bail!("{}", super::show::printable(error)),
            None => bail!("{address} answers {}", head.status),
        }
    }
}
