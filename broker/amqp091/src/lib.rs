//! AMQP 0-9-1, with no sockets.
