//! Reads the site that `pipec docs` has written.

use serde_json::Value;

use crate::support::Project;

/// What the page's script is given.
pub fn read(project: &Project) -> Value {
    let page = project.read("build/docs/index.html");
    let (_, rest) = page.split_once(r#"id="site">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}
