//! Findings about the definitions file that the config names.

use super::Finding;
use super::Severity::Warning;

pub fn examine(conflict: &str) -> Finding {
    Warning.finding(
        "definitions_conflict",
        format!("From the config's definitions, the broker did not apply {conflict}."),
        "Make the file agree with the broker, and with the files of any other members, and restart the broker. \
         A queue or exchange takes other settings only once it has been deleted.",
    )
}
