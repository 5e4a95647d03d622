//! Findings about shovels and federation.

use pillarbox_control::api::{LinkState, LinkStatus};

use super::Finding;
use super::Severity::{Problem, Warning};
use crate::units::{now, span};

pub fn examine(link: &LinkStatus) -> impl Iterator<Item = Finding> {
    state(link).into_iter().chain(trust(link))
}

fn trust(link: &LinkStatus) -> Option<Finding> {
    (link.source.unverified || link.destination.unverified).then(|| {
        Warning.finding(
            "link_unverified",
            format!(
                "In vhost '{}', {} has verify=verify_none, so anyone on the way can pose as its server, and take its \
                 password and messages.",
                link.vhost,
                link.title()
            ),
            "Give the server's CA, or its own certificate, as cacertfile in the URI, and leave out verify.",
        )
    })
}

fn state(link: &LinkStatus) -> Option<Finding> {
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
