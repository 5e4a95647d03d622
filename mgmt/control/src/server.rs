use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::protocol::{Call, Outcome};
use crate::{API_VERSION, Access, Failure, FailureKind, Request, Right, Secret, frame};

/// Sends each request to its handler, by way of the server's [`Dispatch`].
pub struct Router<D> {
    routes: HashMap<&'static str, Route<D>>,
}

type Route<D> = Box<dyn Fn(&D, Option<&Secret>, &RawValue) -> Result<Vec<u8>, Failure> + Send + Sync>;

/// Stands between each request of a connection and its handler.
pub trait Dispatch {
    /// What a handler works with.
    type Context;

    /// Runs `handler` if the caller, or the user whose `pass` it sent, may make the request.
    fn dispatch<R: Request>(
        &self,
        pass: Option<&Secret>,
        request: R,
        handler: impl FnOnce(&Self::Context, R) -> Result<R::Reply, Failure>,
    ) -> Result<R::Reply, Failure>;
}

/// The account at the other end of a connection, as the server worked out from the socket's credentials.
#[derive(Clone, Debug)]
pub struct Caller {
    /// For the log of changes.
    pub name: String,
    pub access: Access,
}

impl Caller {
    /// Refuses a request that needs more access than the account has.
    pub fn require(&self, right: Right<'_>, op: &str) -> Result<(), Failure> {
        if self.access >= right.access() {
            return Ok(());
        }
        Err(Failure::new(FailureKind::Denied, format!("{} may not use {op}: it needs an administrator", self.name)))
    }
}

impl<D> Default for Router<D> {
    fn default() -> Self {
        Self { routes: HashMap::new() }
    }
}

impl<D: Dispatch> Router<D> {
    /// Adds the handler of `R`. Panics if two requests share a name.
    pub fn on<R: Request>(
        mut self,
        handler: impl Fn(&D::Context, R) -> Result<R::Reply, Failure> + Send + Sync + 'static,
    ) -> Self {
        let route: Route<D> = Box::new(move |server, pass, args| {
            let request = serde_json::from_str(args.get())
                .map_err(|error| Failure::new(FailureKind::Invalid, format!("bad arguments for {}: {error}", R::OP)))?;
            let reply = Outcome::Ok(server.dispatch(pass, request, &handler)?);
            let reply = serde_json::to_vec(&reply).map_err(internal)?;
            frame::check_length(reply.len()).map_err(internal)?;
            Ok(reply)
        });
        assert!(self.routes.insert(R::OP, route).is_none(), "two requests are named {}", R::OP);
        self
    }

    /// The reply to one call.
    pub fn answer(&self, server: &D, call: &[u8]) -> Vec<u8> {
        self.route(server, call).unwrap_or_else(Failure::into_reply)
    }

    fn route(&self, server: &D, call: &[u8]) -> Result<Vec<u8>, Failure> {
        let Call::<String, &RawValue> { version, op, args, pass } = serde_json::from_slice(call)
            .map_err(|error| Failure::new(FailureKind::Invalid, format!("not a request: {error}")))?;
        if version != API_VERSION {
            let cause = format!("this broker speaks version {API_VERSION} of the control API, not {version}");
            return Err(Failure::new(FailureKind::Unsupported, cause));
        }
        let Some(route) = self.routes.get(op.as_str()) else {
            return Err(Failure::new(FailureKind::Unsupported, format!("this broker has no request named {op:.64}")));
        };
        route(server, pass.as_ref(), args)
    }
}

fn internal(error: impl ToString) -> Failure {
    Failure::new(FailureKind::Internal, error.to_string())
}
