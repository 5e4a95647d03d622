//! The broker's model: messages, exchanges, queues and users.
