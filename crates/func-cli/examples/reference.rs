//! Prints the reference page and the man pages as JSON, by path, for `cargo xtask codegen` to write.
//!
//! This is not in xtask itself, so that xtask need not be linked again after each change to the product.

use std::{collections::BTreeMap, io};

use clap::{Arg, Command, builder::StyledStr};
use clap_mangen::Man;

fn main() -> io::Result<()> {
    let mut root = func_cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = "# Command reference\n\n[The command line](cli.md) tells what holds for every command.\n".to_owned();
    let mut files = BTreeMap::new();
    for command in with_descendants(&root) {
        page += &section(command, &root);
        files.insert(format!("man/{}.1", full_name(command).replace(' ', "-")), man_page(command)?);
    }
    files.insert("docs/cli-reference.md".into(), page);
    Ok(serde_json::to_writer(io::stdout(), &files)?)
}

fn with_descendants(command: &Command) -> Vec<&Command> {
    std::iter::once(command).chain(subcommands(command).flat_map(with_descendants)).collect()
}

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|command| !command.is_hide_set())
}

fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

fn text(styled: Option<&StyledStr>) -> String {
    styled.map(ToString::to_string).unwrap_or_default()
}

/// The examples, and the remarks that follow them.
fn examples(command: &Command) -> (String, String) {
    let after = text(command.get_after_help());
    let (examples, remarks) = after.split_once("\n\n").unwrap_or((&after, ""));
    let lines = examples.lines().skip(1).map(|line| line.strip_prefix("  ").unwrap_or(line));
    (lines.collect::<Vec<_>>().join("\n"), remarks.into())
}

fn section(command: &Command, root: &Command) -> String {
    let (examples, remarks) = examples(command);
    let aliases: Vec<_> = command.get_visible_aliases().map(|alias| format!("`{alias}`")).collect();
    let link = |it: &Command| format!("[`{}`](#{})", it.get_name(), full_name(it).replace(' ', "-"));
    let is_inherited =
        |arg: &Arg| !std::ptr::eq(command, root) && root.get_arguments().any(|it| it.get_id() == arg.get_id());
    let is_shown = |arg: &&Arg| !arg.is_hide_set() && arg.get_id() != "help" && !is_inherited(arg);
    let paragraphs = [
        format!("## {}", full_name(command)),
        format!("{}.", text(command.get_about())),
        if aliases.is_empty() { String::new() } else { format!("Also: {}.", aliases.join(", ")) },
        format!("```sh\n{examples}\n```"),
        remarks,
        table("Command", subcommands(command).map(|it| (link(it), text(it.get_about())))),
        table("Argument", command.get_arguments().filter(is_shown).map(|arg| (spelling(arg), meaning(arg)))),
    ];
    paragraphs.iter().filter(|text| !text.is_empty()).fold(String::new(), |all, text| all + "\n" + text + "\n")
}

fn table(heading: &str, rows: impl Iterator<Item = (String, String)>) -> String {
    let rows = rows.fold(String::new(), |all, (name, meaning)| {
        format!("{all}\n| {} | {} |", name.replace('|', "\\|"), meaning.replace('|', "\\|").replace('\n', " "))
    });
    if rows.is_empty() { rows } else { format!("| {heading} | Meaning |\n|---|---|{rows}") }
}

fn spelling(arg: &Arg) -> String {
    let short = arg.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
    format!("{short}`{}`", arg.to_string().replace("[=<BOOL>]", ""))
}

fn meaning(arg: &Arg) -> String {
    let mut meaning = text(arg.get_help());
    let values: Vec<_> = arg.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
    if !values.is_empty() {
        meaning += &format!(" [one of {}]", values.join(", "));
    }
    if let Some(default) = arg.get_default_values().first().filter(|_| !arg.is_hide_default_value_set()) {
        meaning += &format!(" [default: {}]", default.display());
    }
    meaning
}

fn man_page(command: &Command) -> io::Result<String> {
    let (examples, remarks) = examples(command);
    let mut page = Vec::new();
    Man::new(command.clone().after_help(None)).source("func").render(&mut page)?;
    let literal = |text: &str| text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
    let ending = format!(".SH EXAMPLES\n.nf\n{}\n.fi\n{}", literal(&examples), literal(&remarks));
    Ok(format!(
        "{}{}\n",
        String::from_utf8_lossy(&page),
        ending.replace(".fi\n", ".fi\n.PP\n").trim_end_matches("\n.PP\n")
    ))
}
