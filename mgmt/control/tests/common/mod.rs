use pillarbox_control::{Access, Caller, Dispatch, Failure, Request, Secret};

/// A server that knows no passes, with a caller who has this access.
pub struct Server(pub Access);

impl Dispatch for Server {
    type Context = ();

    fn dispatch<R: Request>(
        &self,
        _: Option<&Secret>,
        request: R,
        handler: impl FnOnce(&(), R) -> Result<R::Reply, Failure>,
    ) -> Result<R::Reply, Failure> {
        Caller { name: "alice".into(), access: self.0 }.require(request.right(), R::OP)?;
        handler(&(), request)
    }
}
