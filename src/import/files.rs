//! Writes where a table's files lie, and how they are encoded.

use itertools::Itertools;

use super::block::{AS_IT_EXISTS, SourceBlock};
use super::properties::PendingProperties;
use super::statement::{HiveTable, Property, StoredAs, Text};
use crate::diagnostic::catalog::import::{IMPORTED_DIFFERENTLY, PLACEHOLDER};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::model::names::excerpt;
use crate::model::{Classes, PLAIN_TEXT_SERDE, QUOTED_TEXT_SERDE, SourceFormat};

const TEMPLATE: &str = "storage.location.template";
const HEADER_LINES: &str = "skip.header.line.count";

/// Properties that the catalogue, or pipec, writes of its own accord.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "COLUMN_STATS_ACCURATE", "EXTERNAL", "last_modified_by", "last_modified_time", "numFiles",
    "numRows", "pipec.managed", "rawDataSize", "totalSize", "transient_lastDdlTime",
];

/// The formats that have a keyword, in the language and after `STORED AS` alike.
const BINARY_FORMATS: [(&str, SourceFormat); 3] =
    [("parquet", SourceFormat::Parquet), ("orc", SourceFormat::Orc), ("avro", SourceFormat::Avro)];

const ION: Classes = Classes {
    keyword: None,
    serde: "com.amazon.ionhiveserde.IonHiveSerDe",
    input: "com.amazon.ionhiveserde.formats.IonInputFormat",
    output: "com.amazon.ionhiveserde.formats.IonOutputFormat",
};

const SEQUENCE_FILE: Classes = Classes {
    keyword: None,
    serde: PLAIN_TEXT_SERDE,
    input: "org.apache.hadoop.mapred.SequenceFileInputFormat",
    output: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
};

/// Returns whether the files are text with quotes.
pub fn write(
    table: &HiveTable,
    projected: bool,
    mut properties: PendingProperties,
    block: &mut SourceBlock,
) -> bool {
    write_location(table, projected, &mut properties, block);
    let is_quoted_text = write_format(table, &mut properties, block);
    write_table_properties(properties, block);
    is_quoted_text
}

/// A projection's template overrides `LOCATION`.
fn write_location(
    table: &HiveTable,
    projected: bool,
    properties: &mut PendingProperties,
    block: &mut SourceBlock,
) {
    let template = projected.then(|| properties.take(TEMPLATE)).flatten();
    let Some(location) = template.as_ref().or(table.location.as_ref()) else {
        let help = "add one; only a table that exists already goes without";
        return block.refuse("the table has no `LOCATION`", table.name.span, "", help);
    };
    match (&template, location.split_once("${")) {
        (Some(_), None) => {
            let (message, help) = ("the template names no partition", "write `${name}` for each");
            block.refuse(message, location.span, "", help);
        }
        (None, Some(_)) => {
            let label = "Athena fills in only `storage.location.template`";
            block.refuse("`LOCATION` has a `${…}`", location.span, label, "write its value");
        }
        (Some(_), Some((root, _))) => {
            let is_root = |it: &&Text| it.trim_end_matches('/') == root.trim_end_matches('/');
            if let Some(unused) = table.location.as_ref().filter(|it| !is_root(it)) {
                block.comment(&format!("The template overrides LOCATION '{}'.", unused.value));
            }
        }
        (None, None) => {}
    }
    warn_of_placeholder(location, '/', block);
    block.text("location", location);
    if !projected && !table.partitions.is_empty() {
        block.line("projection: no", location.span);
    }
}

/// Looks for what AWS's guide leaves for its readers to fill in, among the parts of `text`.
pub fn warn_of_placeholder(text: &Text, separator: char, block: &mut SourceBlock) {
    const SAMPLES: [&str; 6] = [
        "amzn-s3-demo-bucket",
        "doc-example-bucket",
        "account-id",
        "account_id",
        "aws_account_id",
        "aws-region",
    ];
    let is_placeholder = |part: &&str| {
        part.replace("${", "").contains(['<', '{', '$'])
            || SAMPLES.iter().any(|sample| part.eq_ignore_ascii_case(sample))
    };
    let found = text.split(separator).filter(is_placeholder).join(", ");
    if !found.is_empty() {
        let problem =
            Diagnostic::new(PLACEHOLDER, format!("`{}` looks like a placeholder", excerpt(&found)));
        block.report(
            problem
                .at(text.span, "")
                .help("fill it in: a folder that does not exist reads as empty"),
        );
    }
}

/// Writes `format` and the keys that go with it. Returns whether the files are text with quotes.
fn write_format(
    table: &HiveTable,
    table_properties: &mut PendingProperties,
    block: &mut SourceBlock,
) -> bool {
    let [serde, input, output] = classes(table, block);
    let mut properties = PendingProperties::new(&table.serde_properties, block);
    // The SerDe sees both lists, and the table's has the last word. A source sets that one.
    properties.move_to(table_properties, HEADER_LINES);

    let reads = |(_, format): &(_, SourceFormat)| format.classes().serde == serde.value;
    let (word, format) = match BINARY_FORMATS.into_iter().find(reads) {
        Some(binary) => binary,
        None if serde.to_lowercase().ends_with(".jsonserde") => ("json", SourceFormat::Json),
        None => ("text", SourceFormat::Text),
    };
    if let Some(delimiter) = take_delimiter(&serde, &mut properties) {
        write_delimited(&serde, &delimiter, &mut properties, block);
        if let Some(header) = table_properties.take_if(HEADER_LINES, |lines| lines == "1") {
            block.line("header: yes", header.span);
        }
    } else {
        block.line(format!("format: {word}"), serde.span);
        if serde.value != format.classes().serde {
            block.text("serde", &serde);
        }
    }
    if input.value != format.classes().input {
        block.text("input_format", &input);
    }
    if output.value != format.classes().output {
        block.text("output_format", &output);
    }
    block.pairs("serde_properties", properties.rest());
    serde.value == QUOTED_TEXT_SERDE
}

/// The SerDe, the input format and the output format, with Hive's defaults.
fn classes(table: &HiveTable, block: &mut SourceBlock) -> [Text; 3] {
    let (implied, span) = match &table.stored_as {
        Some(StoredAs::Keyword(keyword)) => (classes_of_keyword(keyword, block), keyword.span),
        _ => (SourceFormat::Text.classes(), table.name.span),
    };
    let [serde, input, output] =
        [implied.serde, implied.input, implied.output].map(|it| Spanned::new(it.to_owned(), span));
    let serde = table.serde.clone().unwrap_or(serde);
    match &table.stored_as {
        Some(StoredAs::Classes { input, output }) => [serde, input.clone(), output.clone()],
        _ => [serde, input, output],
    }
}

fn classes_of_keyword(keyword: &Text, block: &mut SourceBlock) -> Classes {
    // Hive takes `ORCFILE` for `ORC`, and so on.
    let short = keyword.strip_suffix("file").unwrap_or(keyword);
    match BINARY_FORMATS.into_iter().find(|(word, _)| *word == short) {
        Some((_, format)) => return format.classes(),
        None if keyword.value == "ion" => return ION,
        None if keyword.value == "sequencefile" => return SEQUENCE_FILE,
        None if keyword.value == "textfile" => {}
        None => {
            let message = format!("the classes of `{}` are not known", excerpt(keyword));
            let help = "import what `SHOW CREATE TABLE` prints, which names them";
            block.refuse(message, keyword.span, "", help);
        }
    }
    SourceFormat::Text.classes()
}

/// Absent unless the files are what `format: csv` or `format: tsv` reads.
fn take_delimiter(serde: &Text, properties: &mut PendingProperties) -> Option<Text> {
    match serde.as_str() {
        PLAIN_TEXT_SERDE => {
            properties.take_if("line.delim", |delimiter| delimiter == "\n");
            let delimiter = properties.take_if("field.delim", is_separator)?;
            // The older name of the same setting.
            properties.take_if("serialization.format", |older| older == delimiter.value);
            Some(delimiter)
        }
        QUOTED_TEXT_SERDE => Some(take_or(properties, "separatorChar", ",", serde)),
        _ => None,
    }
}

fn write_delimited(
    serde: &Text,
    delimiter: &Text,
    properties: &mut PendingProperties,
    block: &mut SourceBlock,
) {
    let format = if delimiter.value == "\t" { "tsv" } else { "csv" };
    block.line(format!("format: {format}"), serde.span);
    if !matches!(delimiter.as_str(), "," | "\t") {
        block.text("delimiter", delimiter);
    }
    if serde.value == QUOTED_TEXT_SERDE {
        block.text("quote", &take_or(properties, "quoteChar", "\"", serde));
    }
}

/// A value that the language has no key for stays among the properties, where it overrides the key.
fn take_or(properties: &mut PendingProperties, key: &str, default: &str, serde: &Text) -> Text {
    let taken = properties.take_if(key, is_separator);
    taken.unwrap_or_else(|| Spanned::new(default.to_owned(), serde.span))
}

fn is_separator(text: &str) -> bool {
    text.len() == 1 && !text.contains(['\0', '\n', '\r'])
}

/// Writes the table properties that no key of the source stands for.
fn write_table_properties(mut properties: PendingProperties, block: &mut SourceBlock) {
    let is_open_format = |it: &str| matches!(it.to_lowercase().as_str(), "iceberg" | "delta");
    for key in ["table_type", "spark.sql.sources.provider"] {
        if let Some(kind) = properties.get(key).filter(|kind| is_open_format(kind)) {
            let message = format!("pipec does not create a source of type `{}`", kind.value);
            block.refuse(message, kind.span, "its metadata says which files count", AS_IT_EXISTS);
        }
    }
    let left_out = BOOKKEEPING.iter().filter(|key| properties.take(key).is_some()).join(", ");
    if !left_out.is_empty() {
        block.comment(&format!("Left out, as bookkeeping: {left_out}."));
    }
    let (unused, rest): (Vec<_>, _) = properties.rest().into_iter().partition(|property| {
        let key = property.key.to_lowercase();
        key.starts_with("projection.") || key == TEMPLATE
    });
    warn_of_unused(unused, block);
    block.pairs("table_properties", rest);
}

/// Warns of projection properties that Athena ignores, and that are left out.
pub fn warn_of_unused(properties: Vec<Property>, block: &mut SourceBlock) {
    for Property { key, value } in properties {
        let message = format!("`{}` = `{}` is left out", excerpt(&key), excerpt(&value));
        let problem = Diagnostic::new(IMPORTED_DIFFERENTLY, message);
        block.report(problem.at(key.span, "it has no effect on this table"));
    }
}
