//! Puts the data, the style and the script into one file.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use super::Site;
use crate::emit::SIGNATURE;

const BODY: &str = include_str!("assets/body.html");
const STYLE: &str = include_str!("assets/style.css");

/// Nothing may be fetched, and no string may become markup.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; \
    style-src 'unsafe-inline'; img-src data:; base-uri 'none'; require-trusted-types-for 'script'";

macro_rules! modules {
    ($($name:literal),*) => {
        [$((concat!("#", $name), include_str!(concat!("assets/", $name, ".js")))),*]
    };
}

/// A page that is opened from a file may not import other files, so an import map holds their text.
const MODULES: &[(&str, &str)] = &modules![
    "calendar", "canvas", "code", "column", "data", "dom", "flow", "graph", "home", "main",
    "search", "table", "trace"
];

const ESCAPED_IN_URL: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?');

impl Site<'_> {
    pub fn page(&self) -> serde_json::Result<String> {
        let url =
            |text| format!("data:text/javascript,{}", utf8_percent_encode(text, ESCAPED_IN_URL));
        let imports: BTreeMap<_, _> =
            MODULES.iter().map(|(name, text)| (name, url(text))).collect();
        let (imports, data) = (inline_json(&imports)?, inline_json(self)?);
        Ok(format!(
            r##"<!doctype html>
<!-- {SIGNATURE} -->
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>pipec docs</title>
<style>
{STYLE}</style>
<script type="importmap">{{"imports":{imports}}}</script>
{BODY}<script type="application/json" id="site">{data}</script>
<script type="module">import "#main";</script>
</html>
"##
        ))
    }
}

/// With no `<`, nothing in it can end the script element or start a comment.
fn inline_json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', r"\u003c"))
}
