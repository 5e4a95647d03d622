//! Findings about shovels and federation.

use pillarbox_control::api::{LinkState, LinkStatus};

use super::Finding;
use super::Severity::Problem;
use crate::units::{now, span};

pub fn examine(link: &LinkStatus) -> Option<Finding> {
    let (check, advice) = match link.state {
        LinkState::Starting | LinkState::Running => return None,
        LinkState::Down => (
            "link_down",
            "Messages wait at its source, and it keeps trying. Check the other broker and the way to it, and the URI \
            in `pillarctl link settings`.",
        ),
        LinkState::Blocked => (
            "link_blocked",
            "Messages wait at its source. Consume the destination's backlog, give it more room, or bind a queue there.",
        ),
    };
    let (title, vhost, state) = (link.title(), &link.vhost, link.state);
    let (time, cause) = (span(now().saturating_sub(link.since)), link.problem.as_deref().unwrap_or_default());
    Some(Problem.finding(check, format!("In vhost '{vhost}', {title} has been {state} for {time}: {cause}."), advice))
}
