use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use pillarbox_control::api::{AlarmKind, ExchangeInfo, Login, QueueInfo, Status, VhostInfo};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Semaphore;

use super::login::{Logins, Rejection, parse_basic};
use super::{Peer, metrics};
use crate::broker::Broker;

const MIB: &str = include_str!("../../../mibs/PILLARBOX-MIB.txt");
const INDEX: &str = "Pillarbox

/healthz                  whether the broker is alive
/readyz                   whether it is serving clients
/stats                    its figures, as JSON
/metrics                  its figures, for Prometheus
/metrics/totals           the same, without each queue and exchange
/mibs/PILLARBOX-MIB.txt   its MIB, for SNMP
";

/// A report of every queue is large, so only this many are made at once.
const REPORTS_AT_ONCE: usize = 2;

#[derive(Clone)]
struct Shared {
    broker: Arc<Broker>,
    logins: Arc<Logins>,
    reports: Arc<Semaphore>,
}

pub fn router(broker: Arc<Broker>) -> Router {
    let logins = Arc::new(Logins::new(broker.clone()));
    Router::new()
        .route("/", get(INDEX))
        .route("/healthz", get(|State(shared)| health(shared, false)))
        .route("/readyz", get(|State(shared)| health(shared, true)))
        .route("/stats", get(stats))
        .route("/metrics", get(|State(shared), viewer| scrape(shared, viewer, true)))
        .route("/metrics/per-object", get(|State(shared), viewer| scrape(shared, viewer, true)))
        .route("/metrics/totals", get(|State(shared), viewer| scrape(shared, viewer, false)))
        .route("/mibs/PILLARBOX-MIB.txt", get(MIB))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "not_found", "there is no such page"))
        .layer(axum::middleware::map_response(harden))
        .with_state(Shared { broker, logins, reports: Arc::new(Semaphore::new(REPORTS_AT_ONCE)) })
}

/// Replies quote users' text, so a browser must never take one for a page.
async fn harden(mut response: Response) -> Response {
    response.headers_mut().extend([
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static("default-src 'none'; frame-ancestors 'none'")),
    ]);
    response
}

/// A memory or disk alarm fails neither check: consumers must still get through, since they are what clears it.
async fn health(shared: Shared, must_serve: bool) -> Response {
    let status = tokio::task::spawn_blocking(move || shared.broker.status()).await.ok().flatten();
    let alarms: Vec<_> = status.iter().flat_map(|status| &status.alarms).map(|alarm| alarm.kind).collect();
    let word = match status {
        None => "down",
        Some(_) if alarms.contains(&AlarmKind::StoreFailed) => "failed",
        Some(status) if must_serve && !status.serving => "not_serving",
        Some(_) => "ok",
    };
    let code = if word == "ok" { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    json_reply(code, &json!({ "status": word, "alarms": alarms }))
}

#[derive(Serialize)]
struct Stats<'a> {
    status: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    broker: Option<&'a Status>,
    vhosts: Vec<&'a VhostInfo>,
    queues: Vec<&'a QueueInfo>,
    exchanges: Vec<&'a ExchangeInfo>,
}

async fn stats(State(shared): State<Shared>, viewer: Viewer) -> Result<Response, Refusal> {
    report(shared, move |broker| {
        let (status, lists) = (broker.status().ok_or(BROKER_DOWN)?, Lists::fetch(broker).ok_or(BROKER_DOWN)?);
        let stats = Stats {
            status: "up",
            broker: viewer.sees_everything().then_some(&status),
            vhosts: lists.vhosts.iter().filter(|vhost| viewer.sees(&vhost.name)).collect(),
            queues: lists.queues.iter().filter(|queue| viewer.sees(&queue.vhost)).collect(),
            exchanges: lists.exchanges.iter().filter(|exchange| viewer.sees(&exchange.vhost)).collect(),
        };
        Ok(json_reply(StatusCode::OK, &stats))
    })
    .await
}

async fn scrape(shared: Shared, viewer: Viewer, per_object: bool) -> Result<Response, Refusal> {
    if !viewer.sees_everything() {
        return Err(Refusal(StatusCode::FORBIDDEN, "forbidden", "this needs the tag monitoring or administrator"));
    }
    report(shared, move |broker| {
        let lists = per_object.then(|| Lists::fetch(broker));
        // Totals without their queues would read as every queue having been deleted.
        let status = broker.status().filter(|_| !matches!(lists, Some(None)));
        let text = metrics::render(status.as_deref(), lists.flatten().as_ref());
        Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
    })
    .await
}

pub struct Lists {
    pub vhosts: Arc<Vec<VhostInfo>>,
    pub queues: Arc<Vec<QueueInfo>>,
    pub exchanges: Arc<Vec<ExchangeInfo>>,
}

impl Lists {
    fn fetch(broker: &Broker) -> Option<Self> {
        Some(Self { vhosts: broker.vhosts()?, queues: broker.queues()?, exchanges: broker.exchanges()? })
    }
}

async fn report(
    shared: Shared,
    make: impl FnOnce(&Broker) -> Result<Response, Refusal> + Send + 'static,
) -> Result<Response, Refusal> {
    let turn = shared.reports.acquire_owned().await;
    let made = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        make(&shared.broker)
    });
    made.await.unwrap_or(Err(FAULT))
}

/// A user who has logged in, and has a tag that lets them look.
struct Viewer(Login);

impl Viewer {
    fn sees_everything(&self) -> bool {
        self.has_any(["administrator", "monitoring"])
    }

    fn sees(&self, vhost: &str) -> bool {
        self.sees_everything() || self.0.vhosts.iter().any(|allowed| allowed == vhost)
    }

    fn has_any(&self, tags: [&str; 2]) -> bool {
        self.0.tags.iter().any(|tag| tags.contains(&tag.as_str()))
    }
}

impl FromRequestParts<Shared> for Viewer {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, shared: &Shared) -> Result<Self, Refusal> {
        let unauthorized = |reason| Refusal(StatusCode::UNAUTHORIZED, "not_authorized", reason);
        let Peer(peer) = *request.extensions.get().ok_or(FAULT)?;
        let given = request.headers.get(header::AUTHORIZATION).and_then(|value| parse_basic(value.as_bytes()));
        let (user, password) = given.ok_or(unauthorized("log in as one of the broker's users"))?;
        let viewer = Self(shared.logins.check(peer, user, password).await.map_err(|rejection| match rejection {
            Rejection::Wrong => unauthorized("wrong user or password"),
            Rejection::TooManyFailures => {
                Refusal(StatusCode::TOO_MANY_REQUESTS, "too_many_failures", "too many failed logins: wait a minute")
            }
            Rejection::BrokerDown => BROKER_DOWN,
        })?);
        if !viewer.sees_everything() && !viewer.has_any(["management", "policymaker"]) {
            return Err(Refusal(StatusCode::FORBIDDEN, "forbidden", "this user needs a tag, such as monitoring"));
        }
        Ok(viewer)
    }
}

/// A status, a word for programs, and a sentence for people.
struct Refusal(StatusCode, &'static str, &'static str);

const BROKER_DOWN: Refusal = Refusal(StatusCode::SERVICE_UNAVAILABLE, "broker_down", "the broker is down");
const FAULT: Refusal = Refusal(StatusCode::INTERNAL_SERVER_ERROR, "internal", "a fault in the agent: see its log");

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json_reply(self.0, &json!({ "error": self.1, "reason": self.2 }));
        let advice = match self.0 {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, r#"Basic realm="Pillarbox", charset="UTF-8""#)),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "60")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

fn json_reply(code: StatusCode, value: &impl Serialize) -> Response {
    match serde_json::to_string(value) {
        Ok(text) => (code, [(header::CONTENT_TYPE, "application/json")], text + "\n").into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
