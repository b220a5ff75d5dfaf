use clap::Args;

use super::config::save;
use crate::{conventions::NoVariable, failure::Failure, flags::Folder, output::Output, session::Session};

/// Have the function receive a Broker's events, from its next deploy on
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func subscribe --filter type=com.example.order
  func subscribe --source orders -f type=created -f source=/shop
  func subscribe --source orders --remove")]
pub(crate) struct Subscribe {
    /// The Broker's name
    #[arg(short, long, value_name = "BROKER", default_value = "default")]
    source: String,
    /// Receive only events whose attribute has this value. Repeat it to require several
    #[arg(short, long, value_name = "ATTRIBUTE=VALUE", value_parser = filter, add = NoVariable)]
    filter: Vec<(String, String)>,
    /// Stop receiving this Broker's events
    #[arg(long, conflicts_with = "filter", add = NoVariable)]
    remove: bool,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    output: Output,
}

impl Subscribe {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let Self { source, filter, remove, folder, output } = self;
        save(session, folder.load(session)?, &output, |function| {
            if remove {
                function.unsubscribe(&source);
                return Ok(format!("Removed the subscription to {source}"));
            }
            function.subscribe(&source, filter);
            Ok(format!("Subscribed to {source}"))
        })
    }
}

fn filter(text: &str) -> Result<(String, String), &'static str> {
    let (attribute, value) = text.split_once('=').ok_or("write it as ATTRIBUTE=VALUE")?;
    if value.split(',').skip(1).any(|rest| rest.contains('=')) {
        return Err("give each ATTRIBUTE=VALUE a --filter of its own");
    }
    Ok((attribute.into(), value.into()))
}
