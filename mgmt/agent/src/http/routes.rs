use std::path::Path;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use pillarbox_control::api::{AlarmKind, ExchangeInfo, QueueInfo, Status, VhostInfo};
use serde::Serialize;
use serde_json::json;
use tokio::sync::Semaphore;

use super::api::input::Target;
use super::figures::Figures;
use super::login::Logins;
use super::metrics::{Chosen, Endpoint};
use super::reply::{BROKER_DOWN, FAULT, Refusal, json_reply};
use super::sessions::{Sessions, TOKEN_HEADER};
use super::shared::Shared;
use super::viewer::Viewer;
use super::{api, console, metrics};
use crate::broker::Broker;

const MIB: &str = include_str!("../../../mibs/PILLARBOX-MIB.txt");
const ALERTS: &str = include_str!("../../../prometheus/alerts.yml");
const DASHBOARD: &str = include_str!("../../../prometheus/dashboard.json");

/// A report of every queue is large, so only this many are made at once.
const REPORTS_AT_ONCE: usize = 2;

pub fn router(
    broker: Arc<Broker>,
    figures: Arc<Figures>,
    sessions: Sessions,
    appliance_socket: Arc<Path>,
    listener: (&'static str, u16),
) -> Router {
    let (logins, reports) = (Arc::new(Logins::new(broker.clone())), Arc::new(Semaphore::new(REPORTS_AT_ONCE)));
    console::routes()
        .route("/api/pillarbox/system/update", axum::routing::post(api::system::update))
        .route("/api/{*rest}", any(api::handle))
        .route("/healthz", get(|State(shared)| health(shared, false)))
        .route("/readyz", get(|State(shared)| health(shared, true)))
        .route("/stats", get(stats))
        .route("/metrics", get(|State(shared), viewer| scrape(shared, viewer, Endpoint::Plain)))
        .route("/metrics/per-object", get(|State(shared), viewer| scrape(shared, viewer, Endpoint::PerObject)))
        .route("/metrics/totals", get(|State(shared), viewer| scrape(shared, viewer, Endpoint::Totals)))
        .route("/metrics/detailed", get(scrape_chosen))
        .route("/mibs/PILLARBOX-MIB.txt", get(MIB))
        .route("/prometheus/alerts.yml", get(ALERTS))
        .route("/prometheus/dashboard.json", get(DASHBOARD))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "not_found", "there is no such page".into()))
        .layer(axum::middleware::from_fn(harden))
        .with_state(Shared {
            broker,
            figures,
            logins,
            sessions: Arc::new(sessions),
            request_limits: Arc::default(),
            appliance_socket,
            reports,
            listener,
        })
}

/// Replies quote users' text, so a browser must never take one for a page.
async fn harden(request: Request, next: Next) -> Response {
    let is_console = request.headers().contains_key(TOKEN_HEADER);
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    if is_console {
        // The browser would ask for a password in a box of its own.
        headers.remove(header::WWW_AUTHENTICATE);
    }
    headers.extend([
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    ]);
    let nothing = HeaderValue::from_static("default-src 'none'; frame-ancestors 'none'");
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(nothing);
    response
}

/// A memory or disk alarm fails neither check: consumers must still get through, since they are what clears it.
async fn health(shared: Shared, must_serve: bool) -> Response {
    let status = tokio::task::spawn_blocking(move || shared.broker.status()).await.ok().flatten();
    let alarms: Vec<_> = status.iter().flat_map(|status| &status.alarms).map(|alarm| alarm.kind).collect();
    let word = match status.as_ref().map(|status| (status.breakdown().map(|alarm| alarm.kind), status.serving)) {
        None => "down",
        Some((Some(AlarmKind::Stalled), _)) => "stalled",
        Some((Some(_), _)) => "failed",
        Some((None, false)) if must_serve => "not_serving",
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
    if !viewer.may_look() {
        return Err(Refusal::forbidden("this user needs a tag, such as monitoring"));
    }
    report(shared, move |broker| {
        let (status, lists) = (broker.status().ok_or(BROKER_DOWN)?, broker.lists().ok_or(BROKER_DOWN)?);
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

async fn scrape_chosen(State(shared): State<Shared>, viewer: Viewer, uri: Uri) -> Result<Response, Refusal> {
    let target = Target::parse("", uri.query().unwrap_or_default()).map_err(Refusal::bad)?;
    let [groups, vhosts, queues] = ["family", "vhost", "queue"].map(|name| target.all(name).map(Into::into).collect());
    scrape(shared, viewer, Endpoint::Detailed(Chosen { groups, vhosts, queues })).await
}

async fn scrape(shared: Shared, viewer: Viewer, endpoint: Endpoint) -> Result<Response, Refusal> {
    if !viewer.sees_everything() {
        return Err(Refusal::forbidden("this needs the tag monitoring or administrator"));
    }
    report(shared, move |broker| {
        let lists = (!matches!(endpoint, Endpoint::Totals)).then(|| broker.lists());
        // Totals without their queues would read as every queue having been deleted.
        let status = broker.status().filter(|_| !matches!(lists, Some(None)));
        let text = metrics::render(endpoint, status.as_deref(), lists.flatten().as_ref());
        Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
    })
    .await
}

async fn report(
    shared: Shared,
    make: impl FnOnce(&Broker) -> Result<Response, Refusal> + Send + 'static,
) -> Result<Response, Refusal> {
    let permit = shared.reports.acquire_owned().await;
    let made = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        make(&shared.broker)
    });
    made.await.unwrap_or(Err(FAULT))
}
