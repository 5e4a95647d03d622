//! The types and the client of the broker's control socket.
