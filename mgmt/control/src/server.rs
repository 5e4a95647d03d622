use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::protocol::{Call, Outcome};
use crate::{API_VERSION, Access, Failure, FailureKind, Request, Secret, frame};

/// Who is at the other end of a connection, as the server worked out from the socket's credentials.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The account's name, for the log of changes.
    pub name: String,
    pub access: Access,
}

/// Sends each request to its handler, with the server's state `S`, once the caller's access is checked.
pub struct Router<S> {
    routes: HashMap<&'static str, (Access, Handler<S>)>,
    vouch: Option<Vouch<S>>,
}

/// Turns a pass into a caller, if its user may make the request with this name and these arguments.
type Vouch<S> = fn(&S, &Secret, &str, &RawValue) -> Result<Caller, Failure>;

type Handler<S> = Box<dyn Fn(&S, &Caller, &RawValue) -> Result<Vec<u8>, Failure> + Send + Sync>;

impl<S> Default for Router<S> {
    fn default() -> Self {
        Self { routes: HashMap::new(), vouch: None }
    }
}

impl<S> Router<S> {
    /// Adds the handler of `R`. Panics if two requests share a name.
    pub fn on<R: Request>(
        mut self,
        handle: impl Fn(&S, &Caller, R) -> Result<R::Reply, Failure> + Send + Sync + 'static,
    ) -> Self {
        let handler: Handler<S> = Box::new(move |state, caller, args| {
            let request = serde_json::from_str(args.get())
                .map_err(|error| Failure::new(FailureKind::Invalid, format!("bad arguments for {}: {error}", R::OP)))?;
            let reply = serde_json::to_vec(&Outcome::Ok(handle(state, caller, request)?)).map_err(internal)?;
            frame::check_length(reply.len()).map_err(internal)?;
            Ok(reply)
        });
        assert!(self.routes.insert(R::OP, (R::ACCESS, handler)).is_none(), "two requests are named {}", R::OP);
        self
    }

    /// Sets who judges the calls that come with a pass.
    pub fn vouch(self, vouch: Vouch<S>) -> Self {
        Self { vouch: Some(vouch), ..self }
    }

    /// The reply to one call.
    pub fn answer(&self, state: &S, caller: &Caller, call: &[u8]) -> Vec<u8> {
        self.dispatch(state, caller, call).unwrap_or_else(Failure::into_reply)
    }

    fn dispatch(&self, state: &S, caller: &Caller, call: &[u8]) -> Result<Vec<u8>, Failure> {
        let Call::<String, &RawValue> { version, op, args, pass } = serde_json::from_slice(call)
            .map_err(|error| Failure::new(FailureKind::Invalid, format!("not a request: {error}")))?;
        if version != API_VERSION {
            let cause = format!("this broker speaks version {API_VERSION} of the control API, not {version}");
            return Err(Failure::new(FailureKind::Unsupported, cause));
        }
        let Some((needed, handler)) = self.routes.get(op.as_str()) else {
            return Err(Failure::new(FailureKind::Unsupported, format!("this broker has no request named {op:.64}")));
        };
        if let (Some(pass), Some(vouch), true) = (pass, self.vouch, caller.access >= Access::Agent) {
            return handler(state, &vouch(state, &pass, &op, args)?, args);
        }
        if caller.access < *needed {
            let cause = format!("{} may not use {op}: it needs an administrator", caller.name);
            return Err(Failure::new(FailureKind::Denied, cause));
        }
        handler(state, caller, args)
    }
}

fn internal(error: impl ToString) -> Failure {
    Failure::new(FailureKind::Internal, error.to_string())
}
