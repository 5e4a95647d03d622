//! Selectors: the SQL-92 subset of JMS, over a message's headers and properties.
//! `docs/protocols/routing.md` gives the language.

mod evaluate;
mod index;
mod like;
mod parse;
mod steps;
mod token;
mod view;

use std::fmt;

use pillarbox_collections::preload_bytes;
use smallvec::SmallVec;
use triomphe::ThinArc;

pub use self::index::{FieldIndex, Requirement, SelectorIndex};
pub use self::steps::Steps;
pub use self::view::{Field, MessageView};
use crate::refusal;
use crate::{Error, Property, Scalar, Table};

/// A compiled selector. Clones share it.
///
/// The nodes lie in one allocation, each after its operands, so that one among thousands costs few cache misses.
#[derive(Clone)]
pub struct Selector(ThinArc<Box<str>, Node>);

/// What is wrong with a selector, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid selector at position {position}: {problem}")]
pub struct SelectorError {
    /// Counts characters, from 1.
    pub position: usize,
    pub problem: String,
}

impl Selector {
    /// The argument of a binding or a consumer that holds its selector.
    pub const ARGUMENT: &str = "x-selector";
    /// In bytes.
    pub const MAX_LENGTH: usize = 16 << 10;
    /// It bounds every recursion over a selector.
    pub const MAX_DEPTH: usize = 64;
    /// For all the selectors that read one [`MessageView`]. A step takes some nanoseconds.
    pub const MAX_STEPS: usize = 1_000_000;
    /// In memory, for each byte of the source: each may be a node.
    pub const BYTE_FOOTPRINT: u64 = 32;

    /// A blank selector matches every message, as in JMS.
    pub fn compile(source: &str) -> Result<Self, SelectorError> {
        let nodes = parse::parse(source).map_err(|Fault { offset, problem }| SelectorError {
            position: source.char_indices().take_while(|(at, _)| *at < offset).count() + 1,
            problem,
        })?;
        Ok(Self(ThinArc::from_header_and_iter(source.into(), nodes.into_iter())))
    }

    /// Compiles the `x-selector` among the arguments, if there is one.
    pub fn from_arguments(arguments: &Table) -> Result<Option<Self>, Error> {
        let Some(value) = arguments.get(Self::ARGUMENT) else { return Ok(None) };
        let source = value.as_str().ok_or_else(|| refusal!(Precondition, "'{}' must be a string", Self::ARGUMENT))?;
        Ok(Some(Self::compile(source)?))
    }

    pub fn source(&self) -> &str {
        &self.0.header.header
    }

    /// Whether the selector is true of the message: neither false nor unknown. None is once the steps are spent.
    #[inline]
    pub fn matches(&self, message: &MessageView<'_>) -> bool {
        message.steps.take(self.nodes().len())
            && evaluate::truth(self.nodes(), self.root(), message) == Some(true)
            && !message.steps.are_spent()
    }

    /// Its length is not asked for, as reading that is the very wait to be avoided.
    #[inline]
    fn preload(&self) {
        preload_bytes(self.0.heap_ptr().cast(), usize::MAX);
    }

    /// The most that a message with properties of this length can cost.
    pub fn most_steps(&self, length: usize) -> usize {
        let beyond_one = |node: &Node| match node {
            Node::Like(_, pattern) => pattern.steps(length),
            // To find it, and to compare it.
            Node::Field(_) => 2 * length / steps::BYTES_PER_STEP,
            _ => 0,
        };
        self.nodes().iter().map(|node| 1 + beyond_one(node)).sum()
    }

    pub fn requirements(&self) -> Vec<Requirement> {
        index::requirements(self.nodes(), self.root())
    }

    fn nodes(&self) -> &[Node] {
        &self.0.slice
    }

    fn root(&self) -> NodeId {
        (self.nodes().len() - 1) as NodeId
    }
}

impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source()
    }
}

impl Eq for Selector {}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selector").field(&self.source()).finish()
    }
}

impl From<SelectorError> for Error {
    fn from(error: SelectorError) -> Self {
        refusal!(Precondition, "{error}")
    }
}

/// A problem at an offset in bytes.
struct Fault {
    offset: usize,
    problem: String,
}

impl Fault {
    fn at(offset: usize, problem: impl Into<String>) -> Self {
        Self { offset, problem: problem.into() }
    }
}

/// No token makes more than two nodes, so [`Selector::MAX_LENGTH`] keeps their number in range.
type NodeId = u16;
type Operands = SmallVec<[NodeId; 8]>;
pub type ShortBytes = SmallVec<[u8; 16]>;

enum Node {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(ShortBytes),
    Field(Field),
    Arithmetic(Arithmetic, NodeId, NodeId),
    Compare(Comparison, NodeId, NodeId),
    In(NodeId, Box<[NodeId]>),
    Like(NodeId, like::Like),
    IsNull(NodeId),
    Not(NodeId),
    And(Operands),
    Or(Operands),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[cfg(test)]
mod tests;
