use std::{
    collections::BTreeMap,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Args, ValueHint};
use clap_complete::ArgValueCandidates;
use func_client::{Answer, Client, HeaderMap, Instance, Message, Method};
use func_model::InvokeFormat;
use serde::Serialize;

use crate::{
    candidates,
    failure::Failure,
    flags::{Folder, UtilsImage, duration, explained, filled},
    output::{Format, Output, Report},
    printer::Printer,
    prompt::Confirm,
    session::Session,
};

const EVENT: &str = "CloudEvents";

/// Call the function and print its answer
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func invoke
  func invoke --data '{\"name\": \"Alice\"}'
  func invoke --file photo.jpg --content-type image/jpeg > thumbnail.jpg
  func invoke --format cloudevent --type order.placed -e tenant=acme
  func invoke --target https://hello.example.com/greet --request-type GET

A cluster-local function is reached through a port-forward. A status other than 2xx is a failure.")]
pub(crate) struct Invoke {
    /// local, remote, or a URL [default: a local instance if one is running, else remote]
    #[arg(short, long, value_parser = explained::<Instance>)]
    #[arg(add = ArgValueCandidates::new(|| candidates::of(["local", "remote"])))]
    target: Option<Instance>,
    /// http or cloudevent [default: func.yaml's `invoke`, else http]
    #[arg(short, long, value_parser = format)]
    #[arg(add = ArgValueCandidates::new(|| candidates::of(InvokeFormat::ALL)))]
    format: Option<InvokeFormat>,
    /// The body to send [default: {"message":"Hello World"}]
    #[arg(long, allow_hyphen_values = true)]
    data: Option<String>,
    /// Send this file as the body; - is standard input
    #[arg(long, value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// The body's media type
    #[arg(long, value_name = "TYPE", default_value_t = Message::default().content_type)]
    content_type: String,
    /// The HTTP method
    #[arg(long, value_name = "METHOD", default_value = "POST", ignore_case = true)]
    #[arg(value_parser = ["GET", "POST", "PUT", "PATCH", "DELETE"])]
    request_type: String,
    /// Do not verify the function's certificate
    #[arg(short, long)]
    insecure: bool,
    /// How long to wait for the answer [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// The event's ID [default: a random one]
    #[arg(long, help_heading = EVENT)]
    id: Option<String>,
    /// The event's source
    #[arg(long, default_value_t = Message::default().source, help_heading = EVENT)]
    source: String,
    /// The event's type
    #[arg(long = "type", value_name = "TYPE", default_value_t = Message::default().event_type, help_heading = EVENT)]
    event_type: String,
    /// An extension attribute; may be repeated, or separated by commas
    #[arg(short, long, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = extension, help_heading = EVENT)]
    extension: Vec<(String, String)>,
    #[command(flatten)]
    utils: UtilsImage,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    confirm: Confirm,
    #[command(flatten)]
    output: Output,
}

impl Invoke {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let message = self.message(session)?;
        self.confirm.ask(session, "Invoke the function?")?;
        let client = Client::new(self.utils.client_options(session));
        let answer = match (self.folder.load(session), self.target.unwrap_or_default()) {
            (Err(failure), Instance::Url(url)) if failure.code() == Some("not_a_function") => {
                session.run(client.invoke_url(&url, &message))?
            }
            (project, instance) => session.run_to_end(client.invoke(&project?, &instance, &message))?,
        };
        show_headers(&session.printer, &message, &answer);
        let verdict = answer.check().map_err(Failure::from);
        let printed = match (self.output.format, verdict.is_ok()) {
            (Format::Human | Format::Plain, _) => show_body(&session.printer, &answer.body),
            (Format::Json, false) => return verdict.map_err(|failure| failure.with_result(&Shown::from(&answer))),
            (format, _) => session.printer.report(format, &Shown::from(&answer)),
        };
        verdict.and(printed)
    }

    fn message(&self, session: &Session) -> Result<Message, Failure> {
        let defaults = Message::default();
        let file = self.file.as_deref().filter(|_| session.is_flag("file") || !session.is_flag("data"));
        Ok(Message {
            format: self.format,
            method: Method::from_bytes(self.request_type.to_uppercase().as_bytes()).expect("clap allows only methods"),
            data: match file {
                Some(file) => read(file)?,
                None => self.data.clone().map_or(defaults.data, String::into_bytes),
            },
            content_type: self.content_type.clone(),
            id: filled(&self.id),
            source: self.source.clone(),
            event_type: self.event_type.clone(),
            extensions: self.extension.iter().cloned().collect(),
            insecure: self.insecure,
            timeout: self.timeout.unwrap_or(defaults.timeout),
        })
    }
}

fn read(file: &Path) -> Result<Vec<u8>, Failure> {
    let source: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(fs_err::File::open(file)?) };
    let mut data = Vec::new();
    // One byte more than the limit, so that the client refuses it.
    source.take(Message::SIZE_LIMIT as u64 + 1).read_to_end(&mut data)?;
    Ok(data)
}

fn format(text: &str) -> Result<InvokeFormat, String> {
    explained(&text.to_lowercase().replace("cloudevents", "cloudevent"))
}

fn extension(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_lowercase(), value.to_owned()))
}

/// All headers under `--verbose`, else only the attributes of an event sent in reply.
fn show_headers(printer: &Printer, message: &Message, answer: &Answer) {
    printer.detail(format_args!("> {} {}", message.method, answer.url));
    for (name, value) in as_text(&answer.request_headers) {
        printer.detail(format_args!("> {name}: {value}"));
    }
    printer.detail(format_args!("< {}", answer.status));
    for (name, value) in as_text(&answer.headers) {
        let say = if name.starts_with("ce-") { Printer::note } else { Printer::detail };
        say(printer, format!("< {name}: {value}"));
    }
}

fn show_body(printer: &Printer, body: &[u8]) -> Result<(), Failure> {
    printer.bytes(body)?;
    let leaves_prompt_mid_line = io::stdout().is_terminal() && body.last().is_some_and(|last| *last != b'\n');
    if leaves_prompt_mid_line { printer.bytes(b"\n") } else { Ok(()) }
}

fn as_text(headers: &HeaderMap) -> BTreeMap<&str, String> {
    let joined = |name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        values.join(", ")
    };
    headers.keys().map(|name| (name.as_str(), joined(name))).collect()
}

#[derive(Serialize)]
struct Shown<'a> {
    url: &'a str,
    status: u16,
    headers: BTreeMap<&'a str, String>,
    body: String,
}

impl<'a> From<&'a Answer> for Shown<'a> {
    fn from(answer: &'a Answer) -> Self {
        let body = String::from_utf8_lossy(&answer.body).into_owned();
        Self { url: answer.url.as_str(), status: answer.status.as_u16(), headers: as_text(&answer.headers), body }
    }
}

impl Report for Shown<'_> {
    fn human(&self) -> Vec<String> {
        vec![self.body.clone()]
    }
}
