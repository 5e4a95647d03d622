//! Running a selector, in three-valued logic: `None` is unknown.

use super::steps::BYTES_PER_STEP;
use super::{Arithmetic, Comparison, MessageView, Node, NodeId, Scalar};

pub(super) fn truth(nodes: &[Node], id: NodeId, message: &MessageView<'_>) -> Option<bool> {
    let known = |id: &NodeId| Some(value(nodes, *id, message)).filter(|value| !matches!(value, Scalar::Null));
    // One operand that is `decisive` settles the matter, whatever is unknown.
    let chain = |operands: &[NodeId], decisive: bool| {
        let mut result = Some(!decisive);
        for &operand in operands {
            match truth(nodes, operand, message) {
                Some(found) if found == decisive => return Some(decisive),
                Some(_) => {}
                None if message.steps.are_spent() => return None,
                None => result = None,
            }
        }
        result
    };
    match &nodes[usize::from(id)] {
        Node::Compare(how, left, right) => match (&value(nodes, *left, message), &value(nodes, *right, message)) {
            (Scalar::Null, _) | (_, Scalar::Null) => None,
            (Scalar::Bytes(a), Scalar::Bytes(b)) if !message.steps.take(a.len().min(b.len()) / BYTES_PER_STEP) => None,
            (left, right) => Some(compare(*how, *left, *right)),
        },
        Node::And(operands) => chain(operands, false),
        Node::Or(operands) => chain(operands, true),
        Node::Not(operand) => truth(nodes, *operand, message).map(|found| !found),
        Node::IsNull(operand) => Some(known(operand).is_none()),
        Node::In(operand, members) => {
            let found = known(operand)?;
            Some(members.iter().any(|&member| found.equals(value(nodes, member, message))))
        }
        Node::Like(operand, pattern) => match known(operand)? {
            Scalar::Bytes(text) => message.steps.take(pattern.steps(text.len())).then(|| pattern.matches(text)),
            _ => Some(false),
        },
        Node::Bool(_) | Node::Integer(_) | Node::Float(_) | Node::Text(_) | Node::Field(_) | Node::Arithmetic(..) => {
            if let Some(Scalar::Bool(flag)) = known(&id) {
                Some(flag)
            } else {
                None
            }
        }
    }
}

#[inline]
pub(super) fn literal(node: &Node) -> Option<Scalar<'_>> {
    match node {
        Node::Bool(flag) => Some(Scalar::Bool(*flag)),
        Node::Integer(number) => Some(Scalar::Integer(*number)),
        Node::Float(number) => Some(Scalar::Float(*number)),
        Node::Text(text) => Some(Scalar::Bytes(text)),
        _ => None,
    }
}

#[inline(always)]
fn value<'v>(nodes: &'v [Node], id: NodeId, message: &'v MessageView<'_>) -> Scalar<'v> {
    match &nodes[usize::from(id)] {
        Node::Field(field) => message.field(field),
        node => literal(node).unwrap_or_else(|| computed(nodes, id, message)),
    }
}

fn computed(nodes: &[Node], id: NodeId, message: &MessageView<'_>) -> Scalar<'static> {
    let result = match nodes[usize::from(id)] {
        Node::Arithmetic(sign, left, right) => {
            calculate(sign, value(nodes, left, message), value(nodes, right, message))
        }
        _ => truth(nodes, id, message).map(Scalar::Bool),
    };
    result.unwrap_or(Scalar::Null)
}

/// Values of unlike types are neither equal nor unequal, and only numbers have an order.
#[inline]
fn compare(how: Comparison, left: Scalar<'_>, right: Scalar<'_>) -> bool {
    fn ordered<T: PartialOrd>(how: Comparison, a: T, b: T) -> bool {
        match how {
            Comparison::Equal => a == b,
            Comparison::NotEqual => a != b,
            Comparison::Less => a < b,
            Comparison::AtMost => a <= b,
            Comparison::Greater => a > b,
            Comparison::AtLeast => a >= b,
        }
    }
    match (left, right) {
        (Scalar::Integer(a), Scalar::Integer(b)) => ordered(how, a, b),
        (Scalar::Bytes(_), Scalar::Bytes(_)) | (Scalar::Bool(_), Scalar::Bool(_)) => {
            how == if left.equals(right) { Comparison::Equal } else { Comparison::NotEqual }
        }
        _ => left.as_float().zip(right.as_float()).is_some_and(|(a, b)| ordered(how, a, b)),
    }
}

/// Integers wrap, as Java's do.
fn calculate(sign: Arithmetic, left: Scalar<'_>, right: Scalar<'_>) -> Option<Scalar<'static>> {
    if let (Scalar::Integer(a), Scalar::Integer(b)) = (left, right) {
        return Some(Scalar::Integer(match sign {
            Arithmetic::Add => a.wrapping_add(b),
            Arithmetic::Subtract => a.wrapping_sub(b),
            Arithmetic::Multiply => a.wrapping_mul(b),
            Arithmetic::Divide => (b != 0).then(|| a.wrapping_div(b))?,
        }));
    }
    let (a, b) = (left.as_float()?, right.as_float()?);
    Some(Scalar::Float(match sign {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a * b,
        Arithmetic::Divide => a / b,
    }))
}
