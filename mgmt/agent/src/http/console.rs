//! The console's files, and logging in and out of it.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use pillarbox_control::Secret;
use serde::Deserialize;
use serde_json::json;

use super::Peer;
use super::api::read_body;
use super::reply::{FAULT, Refusal, Reply, no_content, ok, unauthorized};
use super::sessions::Session;
use super::shared::Shared;
use super::viewer::{Viewer, refuse_other_sites};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";
const MAX_LOGIN: usize = 8 << 10;

const FILES: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("../../../console/index.html")),
    ("/console/icon.svg", "image/svg+xml", include_str!("../../../console/icon.svg")),
    ("/console/main.js", "text/javascript; charset=utf-8", include_str!("../../../console/dist/main.js")),
    ("/console/main.css", "text/css; charset=utf-8", include_str!("../../../console/dist/main.css")),
];

pub fn routes() -> Router<Shared> {
    let sessions = Router::new().route("/console/session", get(show).post(log_in).delete(log_out));
    FILES.into_iter().fold(sessions, |router, (path, kind, text)| {
        let headers = [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)];
        router.route(path, get((headers, text)))
    })
}

#[derive(Deserialize)]
struct Credentials {
    user: String,
    password: Secret,
}

async fn log_in(State(shared): State<Shared>, request: Request) -> Reply {
    refuse_other_sites(request.headers())?;
    let Peer(peer) = *request.extensions().get().ok_or(FAULT)?;
    let (head, body) = request.into_parts();
    let Credentials { user, password } = serde_json::from_slice(&read_body(body, MAX_LOGIN).await?)
        .map_err(|_| Refusal::bad("give a user and a password, in JSON"))?;
    let viewer = Viewer::log_in(&shared, peer, user, password.expose().into()).await?;
    if !viewer.may_look() {
        return Err(Refusal::forbidden("this user needs a tag, such as management or administrator"));
    }
    shared.sessions.end(&head.headers);
    let (session, cookie) = shared.sessions.begin(viewer);
    Ok(([(header::SET_COOKIE, cookie)], describe(Some(session))).into_response())
}

async fn show(State(shared): State<Shared>, headers: HeaderMap) -> Reply {
    describe(shared.sessions.find(&headers))
}

async fn log_out(State(shared): State<Shared>, headers: HeaderMap) -> Reply {
    shared.sessions.find(&headers).filter(|session| session.vouches_for(&headers)).ok_or(unauthorized("no session"))?;
    Ok(([(header::SET_COOKIE, shared.sessions.end(&headers))], no_content(())).into_response())
}

fn describe(session: Option<Session>) -> Result<Response, Refusal> {
    let described = |Session { viewer: Viewer(login), token, .. }| json!({ "user": login.user, "tags": login.tags, "token": token });
    ok(&session.map(described))
}
