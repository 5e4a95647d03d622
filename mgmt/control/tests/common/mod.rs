use pillarbox_control::{Access, Caller, Dispatch, Failure, Header};

/// A server that knows no passes, with a caller who has this access.
pub struct Server(pub Access);

impl Dispatch for Server {
    type Context = ();

    fn admit(&self, header: Header<'_>) -> Result<(), Failure> {
        Caller { name: "alice".into(), access: self.0 }.require(header.right, header.op)
    }
}
