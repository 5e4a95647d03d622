//! The grammar, by recursive descent. It also refuses what could never be true for its types, such as `a + 'b'`.

use super::like::Like;
use super::token::{Token, tokens};
use super::{Arithmetic, Comparison, Fault, Field, Node, NodeId, Operands, Selector};

pub(super) fn parse(source: &str) -> Result<Vec<Node>, Fault> {
    if source.len() > Selector::MAX_LENGTH {
        return Err(Fault::at(Selector::MAX_LENGTH, format!("it is longer than {} bytes", Selector::MAX_LENGTH)));
    }
    let mut parser = Parser { tokens: tokens(source)?, next: 0, nodes: Vec::new(), nesting: 0 };
    if parser.eat(&Token::End) {
        return Ok(vec![Node::Bool(true)]);
    }
    let whole = parser.disjunction()?;
    parser.expect(&Token::End, "AND, OR or the end")?;
    whole.must_be(Kind::Condition)?;
    Ok(parser.nodes)
}

struct Parser<'a> {
    tokens: Vec<(usize, Token<'a>)>,
    next: usize,
    nodes: Vec<Node>,
    nesting: usize,
}

#[derive(Clone, Copy)]
struct Term {
    id: NodeId,
    kind: Kind,
    offset: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Condition,
    Number,
    Text,
    /// A field, whose type only a message can tell.
    Any,
}

type Parsed = Result<Term, Fault>;

impl Term {
    fn must_be(self, wanted: Kind) -> Parsed {
        let name = |kind| match kind {
            Kind::Condition => "a condition",
            Kind::Number => "a number",
            Kind::Text => "a string",
            Kind::Any => "an identifier",
        };
        if self.kind == wanted || self.kind == Kind::Any {
            return Ok(self);
        }
        Err(Fault::at(self.offset, format!("expected {}, found {}", name(wanted), name(self.kind))))
    }
}

impl Parser<'_> {
    fn disjunction(&mut self) -> Parsed {
        self.chain("OR", Self::conjunction, Node::Or)
    }

    fn conjunction(&mut self) -> Parsed {
        self.chain("AND", Self::negation, Node::And)
    }

    /// One node for the whole chain, so that its length does not count as depth.
    fn chain(&mut self, word: &'static str, operand: fn(&mut Self) -> Parsed, node: fn(Operands) -> Node) -> Parsed {
        let mut terms = vec![operand(self)?];
        while self.eat(&Token::Keyword(word)) {
            terms.push(operand(self)?);
        }
        if let [only] = terms[..] {
            return Ok(only);
        }
        let ids = terms.iter().map(|term| Ok(term.must_be(Kind::Condition)?.id)).collect::<Result<_, Fault>>()?;
        self.combine(node(ids), Kind::Condition, &terms)
    }

    fn negation(&mut self) -> Parsed {
        if !self.eat(&Token::Keyword("NOT")) {
            return self.predicate();
        }
        let operand = self.nested(Self::negation)?.must_be(Kind::Condition)?;
        self.negate_if(true, operand)
    }

    fn predicate(&mut self) -> Parsed {
        let left = self.sum()?;
        if let Token::Comparison(how) = *self.peek() {
            self.next += 1;
            let right = self.sum()?;
            return self.compare(how, left, right);
        }
        if self.eat(&Token::Keyword("IS")) {
            let negated = self.eat(&Token::Keyword("NOT"));
            self.expect(&Token::Keyword("NULL"), "NULL")?;
            let test = self.combine(Node::IsNull(left.id), Kind::Condition, &[left])?;
            return self.negate_if(negated, test);
        }
        let negated = self.eat(&Token::Keyword("NOT"));
        let test = match self.peek() {
            Token::Keyword("BETWEEN") => return self.between(left, negated),
            Token::Keyword("IN") => self.list(left)?,
            Token::Keyword("LIKE") => self.like(left)?,
            _ if negated => return Err(self.expected("BETWEEN, IN or LIKE")),
            _ => left,
        };
        self.negate_if(negated, test)
    }

    /// JMS defines both forms by comparisons, so for a string both are false.
    fn between(&mut self, value: Term, negated: bool) -> Parsed {
        self.next += 1;
        let low = self.sum()?;
        self.expect(&Token::Keyword("AND"), "AND")?;
        let high = self.sum()?;
        let (to_low, to_high, node): (_, _, fn(Operands) -> Node) = match negated {
            false => (Comparison::AtLeast, Comparison::AtMost, Node::And),
            true => (Comparison::Less, Comparison::Greater, Node::Or),
        };
        let tests = [self.compare(to_low, value, low)?, self.compare(to_high, value, high)?];
        self.combine(node(tests.iter().map(|test| test.id).collect()), Kind::Condition, &tests)
    }

    fn list(&mut self, value: Term) -> Parsed {
        self.next += 1;
        self.expect(&Token::Open, "(")?;
        let mut members = Vec::new();
        while members.is_empty() || self.eat(&Token::Comma) {
            let member = self.signed()?;
            if !matches!(self.nodes[usize::from(member.id)], Node::Text(_) | Node::Integer(_) | Node::Float(_)) {
                return Err(Fault::at(member.offset, "expected a string or a number"));
            }
            value.must_be(member.kind)?;
            members.push(member.id);
        }
        self.expect(&Token::Close, "a comma or )")?;
        self.combine(Node::In(value.id, members.into()), Kind::Condition, &[value])
    }

    fn like(&mut self, value: Term) -> Parsed {
        self.next += 1;
        let (offset, pattern) = self.text("a pattern in single quotes")?;
        let mut escape = None;
        if self.eat(&Token::Keyword("ESCAPE")) {
            let (offset, text) = self.text("a character in single quotes")?;
            escape = Some(text.parse().map_err(|_| Fault::at(offset, "an escape must be one character"))?);
        }
        let like = Like::compile(&pattern, escape).map_err(|problem| Fault::at(offset, problem))?;
        self.combine(Node::Like(value.must_be(Kind::Text)?.id, like), Kind::Condition, &[value])
    }

    fn compare(&mut self, how: Comparison, left: Term, right: Term) -> Parsed {
        if !matches!(how, Comparison::Equal | Comparison::NotEqual) {
            left.must_be(Kind::Number).and(right.must_be(Kind::Number))?;
        } else if left.kind != Kind::Any {
            right.must_be(left.kind)?;
        }
        self.combine(Node::Compare(how, left.id, right.id), Kind::Condition, &[left, right])
    }

    fn sum(&mut self) -> Parsed {
        self.arithmetic([Arithmetic::Add, Arithmetic::Subtract], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.arithmetic([Arithmetic::Multiply, Arithmetic::Divide], Self::signed)
    }

    fn arithmetic(&mut self, signs: [Arithmetic; 2], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while let Some(sign) = signs.into_iter().find(|&sign| self.eat(&Token::Arithmetic(sign))) {
            let terms = [left.must_be(Kind::Number)?, operand(self)?.must_be(Kind::Number)?];
            left = self.combine(Node::Arithmetic(sign, left.id, terms[1].id), Kind::Number, &terms)?;
        }
        Ok(left)
    }

    fn signed(&mut self) -> Parsed {
        let offset = self.offset();
        let factor = match self.peek() {
            Token::Arithmetic(Arithmetic::Add) => 1,
            Token::Arithmetic(Arithmetic::Subtract) => -1,
            _ => return self.primary(1),
        };
        self.next += 1;
        if matches!(self.peek(), Token::Integer(_) | Token::Float(_)) {
            return Ok(Term { offset, ..self.primary(factor)? });
        }
        let operand = self.nested(Self::signed)?.must_be(Kind::Number)?;
        let factor = self.push(Node::Integer(factor.into()), Kind::Number, offset, 1);
        self.combine(Node::Arithmetic(Arithmetic::Multiply, factor.id, operand.id), Kind::Number, &[factor, operand])
    }

    /// A number is multiplied by `sign`.
    fn primary(&mut self, sign: i8) -> Parsed {
        let offset = self.offset();
        let (node, kind) = match self.peek() {
            Token::Identifier(name) => (Node::Field(Field::named(name)), Kind::Any),
            Token::QuotedIdentifier(name) => (Node::Field(Field::Header(name.as_bytes().into())), Kind::Any),
            Token::Text(text) => (Node::Text(text.as_bytes().into()), Kind::Text),
            Token::Integer(digits) => {
                let number = i64::try_from(i128::from(*digits) * i128::from(sign));
                (Node::Integer(number.map_err(|_| Fault::at(offset, "the number is out of range"))?), Kind::Number)
            }
            Token::Float(number) => (Node::Float(number * f64::from(sign)), Kind::Number),
            Token::Keyword(word @ ("TRUE" | "FALSE")) => (Node::Bool(*word == "TRUE"), Kind::Condition),
            Token::Keyword("NULL") => return Err(Fault::at(offset, "NULL can only follow IS or IS NOT")),
            Token::Open => {
                self.next += 1;
                let inner = self.nested(Self::disjunction)?;
                self.expect(&Token::Close, ")")?;
                return Ok(Term { offset, ..inner });
            }
            _ => return Err(self.expected("an identifier, a literal or (")),
        };
        self.next += 1;
        Ok(self.push(node, kind, offset, 1))
    }

    fn text(&mut self, what: &str) -> Result<(usize, String), Fault> {
        let Token::Text(text) = self.peek() else { return Err(self.expected(what)) };
        let found = (self.offset(), text.clone());
        self.next += 1;
        Ok(found)
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Parsed) -> Parsed {
        if self.nesting == Selector::MAX_DEPTH {
            return Err(too_deep(self.offset()));
        }
        self.nesting += 1;
        let term = rule(self);
        self.nesting -= 1;
        term
    }

    fn negate_if(&mut self, negated: bool, term: Term) -> Parsed {
        if negated { self.combine(Node::Not(term.id), Kind::Condition, &[term]) } else { Ok(term) }
    }

    fn combine(&mut self, node: Node, kind: Kind, operands: &[Term]) -> Parsed {
        let depth = 1 + operands.iter().map(|term| term.depth).max().unwrap_or(0);
        if depth > Selector::MAX_DEPTH {
            return Err(too_deep(self.offset()));
        }
        Ok(self.push(node, kind, operands[0].offset, depth))
    }

    fn push(&mut self, node: Node, kind: Kind, offset: usize, depth: usize) -> Term {
        self.nodes.push(node);
        Term { id: (self.nodes.len() - 1) as NodeId, kind, offset, depth }
    }

    fn peek(&self) -> &Token<'_> {
        &self.tokens[self.next].1
    }

    fn offset(&self) -> usize {
        self.tokens[self.next].0
    }

    fn eat(&mut self, token: &Token<'_>) -> bool {
        let found = self.peek() == token;
        self.next += usize::from(found && *token != Token::End);
        found
    }

    fn expect(&mut self, token: &Token<'_>, what: &str) -> Result<(), Fault> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&self, what: &str) -> Fault {
        let ending = if *self.peek() == Token::End { ", but the selector ends" } else { "" };
        Fault::at(self.offset(), format!("expected {what}{ending}"))
    }
}

fn too_deep(offset: usize) -> Fault {
    Fault::at(offset, format!("it nests more than {} deep", Selector::MAX_DEPTH))
}
