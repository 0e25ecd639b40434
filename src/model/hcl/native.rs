//! Native syntax. The only file that knows the parser library.

use std::panic::catch_unwind;

use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::structure::Structure;
use hcl_edit::template::{Element, ForTemplateExpr};
use hcl_edit::visit::Visit;
use hcl_edit::{Decorated, Ident, Span, parser, structure, visit};
use serde_json::Value;

use super::{Attribute, Block, Body, Lines, Reference, Usage};

const VOLATILE_FUNCTIONS: [&str; 4] = ["timestamp", "plantimestamp", "uuid", "bcrypt"];

pub(super) fn body(text: &str) -> Option<Body> {
    Some(convert(parser::parse_body(text).ok()?, text, &Lines::of(text)))
}

fn expression(text: &str) -> Option<Expression> {
    catch_unwind(|| parser::parse_expr(text.trim()).ok()).ok()?
}

pub fn is_expression(text: &str) -> bool {
    expression(text).is_some()
}

pub fn constant_of(text: &str) -> Option<Value> {
    constant(&expression(text)?)
}

/// The entries of an object whose keys and values are bare or quoted names, as in `{ aws = aws.west }`.
pub fn name_pairs(text: &str) -> Vec<(String, String)> {
    let name = |expression: &Expression| {
        let mut usage = Usage::default();
        Scanner { usage: &mut usage, bound: Vec::new(), line_at: &|_| 0 }.visit_expr(expression);
        let bare = usage.references.first().map(|reference| reference.names.join("."));
        bare.or_else(|| expression.as_str().map(String::from))
    };
    let Some(Expression::Object(entries)) = expression(text) else { return Vec::new() };
    let key = |key: &ObjectKey| match key {
        ObjectKey::Ident(key) => Some(key.as_str().to_string()),
        ObjectKey::Expression(key) => name(key),
    };
    entries.iter().filter_map(|(left, right)| Some((key(left)?, name(right.expr())?))).collect()
}

/// Adds what a JSON string draws on. Some arguments hold a bare expression, the others a template.
pub(super) fn scan_string(text: &str, is_bare: bool, line: usize, usage: &mut Usage) {
    let mut scanner = Scanner { usage, bound: Vec::new(), line_at: &|_| line };
    if is_bare && let Some(expression) = expression(text) {
        scanner.visit_expr(&expression);
    } else if text.contains('{')
        && let Ok(template) = parser::parse_template(text)
    {
        scanner.visit_template(&template);
    }
}

fn convert(parsed: structure::Body, text: &str, lines: &Lines) -> Body {
    let mut body = Body::default();
    for structure in parsed {
        match structure {
            Structure::Attribute(attribute) => {
                let mut usage = Usage::default();
                Scanner { usage: &mut usage, bound: Vec::new(), line_at: &|offset| lines.at(offset) }
                    .visit_expr(&attribute.value);
                let source = attribute.value.span().and_then(|span| text.get(span));
                body.attributes.push(Attribute {
                    name: attribute.key.as_str().into(),
                    source: source.map_or_else(|| attribute.value.to_string(), String::from),
                    value: constant(&attribute.value),
                    usage,
                });
            }
            Structure::Block(block) => body.blocks.push(Block {
                kind: block.ident.as_str().into(),
                labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                line: lines.at(block.ident.span().map_or(0, |span| span.start)),
                body: convert(block.body, text, lines),
            }),
        }
    }
    body.attributes.shrink_to_fit();
    body.blocks.shrink_to_fit();
    body
}

fn constant(expression: &Expression) -> Option<Value> {
    let literal_text = |elements: &mut dyn Iterator<Item = &Element>| {
        elements.map(|element| element.as_literal().map(|text| text.as_str())).collect::<Option<String>>()
    };
    Some(match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(flag) => (*flag.value()).into(),
        Expression::Number(number) => {
            let typed = number.as_repr().and_then(|typed| typed.parse().ok());
            Value::Number(typed.or_else(|| number.value().to_string().parse().ok())?)
        }
        Expression::UnaryOp(negated) if *negated.operator.value() == UnaryOperator::Neg => {
            Value::Number(format!("-{}", constant(&negated.expr)?).parse().ok()?)
        }
        Expression::String(text) => text.as_str().into(),
        Expression::StringTemplate(template) => literal_text(&mut template.iter())?.into(),
        Expression::HeredocTemplate(heredoc) => literal_text(&mut heredoc.template.iter())?.into(),
        Expression::Parenthesis(inner) => constant(inner.inner())?,
        Expression::Array(items) => items.iter().map(constant).collect::<Option<_>>()?,
        Expression::Object(entries) => {
            let key = |key: &ObjectKey| match key {
                ObjectKey::Ident(name) => Some(name.as_str().to_string()),
                ObjectKey::Expression(key) => {
                    constant(key).map(|key| key.as_str().map_or_else(|| key.to_string(), String::from))
                }
            };
            entries.iter().map(|(name, value)| Some((key(name)?, constant(value.expr())?))).collect::<Option<_>>()?
        }
        _ => return None,
    })
}

struct Scanner<'a> {
    usage: &'a mut Usage,
    /// The variables of enclosing `for` expressions, which hide anything of the same name.
    bound: Vec<String>,
    line_at: &'a dyn Fn(usize) -> usize,
}

impl Scanner<'_> {
    fn with_bound(&mut self, key: Option<&Decorated<Ident>>, value: &Decorated<Ident>, scan: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.bound.extend(key.into_iter().chain([value]).map(|name| name.as_str().to_string()));
        scan(self);
        self.bound.truncate(outer);
    }
}

impl Visit for Scanner<'_> {
    fn visit_expr(&mut self, expression: &Expression) {
        let (root, operators) = match expression {
            Expression::Traversal(traversal) => (&traversal.expr, traversal.operators.as_slice()),
            other => (other, [].as_slice()),
        };
        let Expression::Variable(name) = root else { return visit::visit_expr(self, expression) };
        if !self.bound.iter().any(|bound| bound == name.as_str()) {
            let mut names = vec![name.as_str().to_string()];
            for operator in operators {
                match operator.value() {
                    TraversalOperator::GetAttr(name) => names.push(name.as_str().into()),
                    TraversalOperator::LegacyIndex(_) => {}
                    TraversalOperator::Index(index) if constant(index).is_some() => {}
                    _ => break,
                }
            }
            let offset = root.span().or(expression.span()).map_or(0, |span| span.start);
            self.usage.references.push(Reference { names, line: (self.line_at)(offset) });
        }
        operators.iter().for_each(|operator| self.visit_traversal_operator(operator));
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        self.usage.is_volatile |= VOLATILE_FUNCTIONS.contains(&call.name.name.as_str());
        visit::visit_func_call(self, call);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.visit_expr(&node.intro.collection_expr);
        self.with_bound(node.intro.key_var.as_ref(), &node.intro.value_var, |scanner| {
            let condition = node.cond.as_ref().map(|condition| &condition.expr);
            for part in [node.key_expr.as_ref(), Some(&node.value_expr), condition].into_iter().flatten() {
                scanner.visit_expr(part);
            }
        });
    }

    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.visit_expr(&node.collection_expr);
        self.with_bound(node.key_var.as_ref(), &node.value_var, |scanner| scanner.visit_template(&node.template));
    }
}
