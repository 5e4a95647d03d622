//! The management agent: SNMP and HTTP.
