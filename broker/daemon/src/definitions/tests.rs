//! Tests of parsing, importing and exporting.
