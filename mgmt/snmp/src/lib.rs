//! SNMP messages and security, with no sockets.
